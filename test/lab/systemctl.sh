#!/bin/bash
# Stands in for systemctl on a lab host. A started unit is a loop that runs its ExecStart again whenever it
# ends, as Restart=always does. Stopping it ends the main process alone, as KillMode=process does.
verb=$1
shift
properties=()
while [[ ${1-} == -p ]]; do properties+=("$2") && shift 2; done
[[ ${1-} == -- ]] && shift
unit=${1-} state=/run/units/${1-} wants=/etc/systemd/system/multi-user.target.wants
for dir in /usr/lib /usr/local/lib /etc; do [[ -f $dir/systemd/system/$unit ]] && file=$dir/systemd/system/$unit; done

case $verb in
is-active)
  status=3
  for unit; do if [[ -f /run/units/$unit ]]; then echo active && status=0; else echo inactive; fi; done
  exit $status
  ;;
is-enabled) if [[ -L $wants/$unit ]]; then echo enabled; else echo disabled && exit 1; fi ;;
show)
  for property in "${properties[@]}"; do
    case $property in
    ActiveState) value=$("$0" is-active "$unit") ;;
    UnitFileState) value=${file:+$("$0" is-enabled "$unit")} ;;
    KillMode) value=$(sed -n 's/^KillMode=//p' "$file") ;;
    BoundBy) value=$(cd /etc/systemd/system && grep -slx "BindsTo=$unit" -- *.service | xargs) ;;
    *) value= ;;
    esac
    echo "$property=$value"
  done
  if (($# > 1)); then echo && exec "$0" show $(printf -- '-p %s ' "${properties[@]}") "${@:2}"; fi
  ;;
restart)
  "$0" stop "$unit" && "$0" start "$unit"
  # The real containerd.service has Type=notify.
  [[ $unit != containerd.service ]] || ctr version >/dev/null
  ;;
enable) mkdir -p $wants && ln -sf "$file" "$wants/$unit" ;;
disable) echo "disable $unit" >>/run/systemctl.log && rm -f "$wants/$unit" ;;
start)
  [[ -f $state ]] && exit
  mkdir -p /run/units /run/systemd/units && : >"$state"
  ln -sfn "$RANDOM" "/run/systemd/units/invocation:$unit"
  command=$(sed -n 's/^ExecStart=//p' "$file")
  setsid bash -c 'while [[ -f $1 ]]; do eval "exec $2" & echo $! >"$1.pid"; wait; [[ -f $1.once ]] && rm -f "$1"; sleep .2; done; rm "$1.pid"' unit "$state" "$command" </dev/null &>/dev/null &
  until [[ -s $state.pid ]]; do sleep .02; done
  ;;
stop)
  echo "stop $unit" >>/run/systemctl.log
  rm -f "$state" "/run/systemd/units/invocation:$unit"
  while [[ -f $state.pid ]]; do kill "$(<"$state.pid")" 2>/dev/null; sleep .05; done
  ;;
# What a boot would start. The real program has no such verb.
boot) for link in "$wants"/*; do [[ ${link##*/} =~ ^(rke2|k3s|kubelet|rancher) ]] && "$0" start "${link##*/}"; done; true ;;
# Of a drop-in in /run, only Restart=no is understood. Like any, it counts from the next reload.
daemon-reload)
  rm -f /run/units/*.once
  for file in $(grep -lsx Restart=no /run/systemd/system/*.d/*.conf); do dir=${file%.d/*} && : >"/run/units/${dir##*/}.once"; done
  ;;
reset-failed) ;;
*) echo "the stand-in for systemctl has no $verb" >&2 && exit 1 ;;
esac
