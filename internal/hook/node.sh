# Runs a hook on a node. The arguments are its id, its variables and its command.
# shellcheck shell=sh
id=$1
shift
marked() { grep -ls "$1=$id" /proc/[0-9]*/environ | cut -d/ -f3; }
group_of() { sed 's/.*) . [0-9]* //; s/ .*//' "/proc/$1/stat"; }
kill_hook() {
  for pid in $(marked SUNDOWN_HOOK_ID); do
    group=$(group_of "$pid")
    if [ "${group:-0}" -gt 1 ] && [ "$group" != "$(group_of "$$")" ]; then kill -9 "-$group"; else kill -9 "$pid"; fi
  done 2>/dev/null
}
# In a process group of its own, a child that drops the mark is killed too.
if command -v setsid >/dev/null; then set -- setsid env "$@"; fi
exec 3<&0 4>&1

# The input ends when the connection does, or when Sundown gives up.
{
  read -r _ <&3
  kill -STOP "$$" # or it could yet start the hook, or end this
  kill_hook
  kill_hook # for what was forked meanwhile
  kill -9 "$$"
} >/dev/null 2>&1 4>&- &
watcher=$!

# The host may not have noticed that an earlier attempt's connection is lost.
while kill_hook; [ -n "$(marked 'SUNDOWN_HOOK_[A-Z]*')" ]; do sleep 1; done

# What runs under sudo can be neither seen nor killed. The reader of its output lasts as long as
# it does, and so the next attempt can wait for that.
status=$({
  { env "SUNDOWN_HOOK_ID=$id" "$@" </dev/null 2>&1 3<&- 4>&- 5>&-; echo "$?" >&5; } |
    SUNDOWN_HOOK_READER=$id sh -c 'cat; exec cat >/dev/null' >&4 2>/dev/null
} 5>&1)
kill -9 "$watcher"
exit "${status:-1}"
