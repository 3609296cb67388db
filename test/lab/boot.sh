# Process 1 of a lab host, in its new namespaces. A host is an overlay of the machine's root whose writes
# stay in memory. Takes NAME, ADDRESS, SYSTEM, SCRATCH, HOST_KEY and CLIENT_KEY from the environment.
set -euo pipefail
[[ $$ == 1 ]] || { echo "boot.sh runs only as process 1 of a lab host" >&2 && exit 1; }

root=$SCRATCH/root
mount -t tmpfs tmpfs "$SCRATCH"
mkdir "$SCRATCH"/{root,upper,work,usr-upper,usr-work}
mount -t overlay overlay -o "lowerdir=/,upperdir=$SCRATCH/upper,workdir=$SCRATCH/work" "$root"
mount -t overlay overlay -o "lowerdir=$SYSTEM:/usr,upperdir=$SCRATCH/usr-upper,workdir=$SCRATCH/usr-work" "$root/usr"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
grep ' /sys/fs/cgroup' "$root/proc/mounts" | grep -v " $root" | while read -r _ dir type options _; do
  mount --mkdir -t "$type" -o "$options" "$type" "$root$dir"
done
for dir in dev run tmp var/lib/docker var/lib/containerd; do
  mount --mkdir -t tmpfs -o mode=755 tmpfs "$root/$dir"
done
chmod 1777 "$root/tmp"

# No device of the machine but the harmless ones.
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} "$root/dev/"
mkdir "$root"/dev/{pts,shm} "$root/.old"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"

# The kernel is shared: of its settings, a host may write only those of its own network.
mount --bind "$root/proc/sys" "$root/proc/sys"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount -o remount,bind,ro "$root/proc/sys"

cd "$root"
pivot_root . .old
cd /
umount -l /.old
mount --make-rshared /

hostname "$NAME"
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
printf '127.0.0.1 localhost\n%s %s\n' "$ADDRESS" "$NAME" >/etc/hosts
rm -f /etc/resolv.conf /etc/docker/daemon.json /root/.kube/config
: >/etc/resolv.conf

groupadd -f docker
id sshd >/dev/null 2>&1 || useradd -r sshd
for user in rke admin nodocker; do
  ! id $user >/dev/null 2>&1 || userdel -f $user
done
useradd -mN -p '*' -G docker rke
useradd -mN -p '*' -G docker admin
useradd -mN -p '*' nodocker
printf 'Defaults secure_path=/usr/sbin:/usr/bin\nadmin ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers
chmod 440 /etc/sudoers
printf '%s sufficient pam_permit.so\n' auth account session >/etc/pam.d/sudo
for suffix in '' -save -restore; do
  ln -sf "iptables-legacy$suffix" "/usr/sbin/iptables$suffix"
done

mkdir -p /etc/ssh /run/sshd
printf %s "$CLIENT_KEY" >/etc/ssh/authorized_keys
(umask 077 && printf %s "$HOST_KEY" >/etc/ssh/host_key)
rm -f /var/log/sshd.log /var/log/dockerd.log

# From here on a shell starts the daemons that the lab writes to its input, which puts them in the host's cgroups.
: >/run/booted
exec env -i PATH="$PATH" tini -- sh
