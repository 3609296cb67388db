# Puts a host's firewall back, unless a new login confirms a change to it. This needs nothing more from the connection.

rollback=/run/sundown-rollback.$$

# save_for_rollback NAME COMMAND... ends the script if the rules cannot be saved.
save_for_rollback() {
	name=$1
	shift
	{ [ -d "$rollback" ] || mkdir -m 700 "$rollback"; } && "$@" >"$rollback/$name" && return
	rm -rf "$rollback"
	say failed "$name" "it cannot be saved, for a rollback"
	finish
}

# arm_rollback SECONDS starts to count when this script has ended. systemd may end a user's processes with the session, hence the trap.
arm_rollback() {
	( (
		trap 'roll_back; exit' TERM
		while [ -d /proc/$$ ] && [ -d "$rollback" ]; do sleep 1; done
		seconds_left=$1
		while [ -d "$rollback" ] && [ $((seconds_left -= 1)) -ge 0 ]; do sleep 1; done
		roll_back
	) >/dev/null &)
}

# Whichever of the rollback and the confirmation renames the folder first has won.
roll_back() {
	trap '' TERM
	mv "$rollback" /run/sundown-restoring.$$ && cd /run/sundown-restoring.$$ || return
	for file in *; do
		case $file in
		nft.*) nft -f "$file" ;;
		*) "${file%%.*}-restore" <"$file" ;;
		esac
	done
	rm -rf /run/sundown-restoring.$$
}

find_rollbacks() {
	for folder in /run/sundown-rollback.* /run/sundown-restoring.*; do
		[ -d "$folder" ] && say rollback "$folder"
	done
}

# A login shows nothing about a change that is still being made.
confirm_firewall() {
	for folder in /run/sundown-rollback.*; do
		[ -d "$folder" ] || continue
		if [ -d "/proc/${folder##*.}" ]; then
			say changing "$folder"
		elif mv "$folder" /run/sundown-confirmed.$$; then
			say confirmed "$folder"
			rm -rf /run/sundown-confirmed.$$
		fi
	done
}
