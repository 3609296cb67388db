# Sets the system up as an operator would before running kubeadm, and leaves out what only slows a boot.
rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/{hostname,resolv.conf,apt/sources.list,apt/apt.conf.d/99mmdebstrap} "$root/var/lib/dbus/machine-id"
rmdir "$root/var/log/journal"
: >"$root/etc/resolv.conf"

echo $'overlay\nbr_netfilter' >"$root/etc/modules-load.d/kubernetes.conf"
echo net.ipv4.ip_forward=1 >"$root/etc/sysctl.d/kubernetes.conf"
cat >"$root/etc/containerd/config.toml" <<'END'
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "lab.invalid/pause:latest"
  cni.bin_dir = "/opt/cni/bin"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
    options.SystemdCgroup = true
END

chroot "$root" useradd --create-home --password '*' --shell /bin/bash admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' | install -m 440 /dev/stdin "$root/etc/sudoers.d/admin"
cat >"$root/etc/ssh/sshd_config.d/lab.conf" <<'END'
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/authorized_keys
UsePAM no
END

chroot "$root" systemctl --quiet disable docker.service docker.socket etcd.service nfs-server.service nfs-client.target nfs-blkmap.service
for unit in {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim,systemd-tmpfiles-clean}.timer getty.target rpcbind.socket \
  modprobe@.service {kmod-static-nodes,systemd-binfmt}.service proc-sys-fs-binfmt_misc.automount \
  {dev-hugepages,sys-fs-fuse-connections,sys-kernel-{config,debug,tracing}}.mount \
  {etcd,rpcbind,ipvsadm,ldconfig,sshd-keygen,systemd-{firstboot,sysusers,journal-catalog-update,logind}}.service; do
  ln -sf /dev/null "$root/etc/systemd/system/$unit"
done
mkdir -p "$root/etc/systemd/system-generators"
for generator in "$root"/usr/lib/systemd/system-generators/*; do
  ln -s /dev/null "$root/etc/systemd/system-generators/${generator##*/}"
done
