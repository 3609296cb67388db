# Sundown puts `action=hold` or `action=stop` before this, and runs it as root.
set -e
PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin

units=
for dir in /etc /usr/local/lib /usr/lib /lib; do
	[ -f $dir/systemd/system/rke2-server.service ] && units=rke2-server.service
done
# K3s's installer can name the unit k3s-NAME.service, and writes each argument on a line of its own.
for file in /etc/systemd/system/k3s.service /etc/systemd/system/k3s-*.service; do
	[ -f "$file" ] || continue
	if [ "${file##*/}" = k3s.service ] || { grep -q '^ExecStart=[^ ]*/k3s ' "$file" && grep -Eq "(^|[[:space:]'])server('|[[:space:]]|$)" "$file"; }; then
		units="$units ${file##*/}"
	fi
done
[ -n "$units" ] || exit 0

for unit in $units; do
	dir=/run/systemd/system/$unit.d
	case $action in
	hold)
		mkdir -p "$dir"
		printf '[Service]\nRestart=no\n' >"$dir/zz-sundown.conf"
		;;
	stop)
		systemctl disable -- "$unit"
		systemctl stop -- "$unit"
		rm -f "$dir/zz-sundown.conf"
		rmdir "$dir" 2>/dev/null || :
		;;
	esac
done
systemctl daemon-reload
