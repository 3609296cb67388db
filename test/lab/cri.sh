# Starts a lab host's containerd again, as a unit and with its CRI plugin on.
mkdir -p /srv/notes /usr/lib/cni /etc/cni/net.d
cat >/usr/lib/cni/bridge <<'END'
#!/bin/sh
cat >/dev/null
pod=${CNI_ARGS#*K8S_POD_NAME=}
if [ "$CNI_COMMAND" = DEL ] && [ -e /srv/notes/cni-fails ]; then
  echo '{"cniVersion": "1.0.0", "code": 11, "msg": "the API server does not answer"}' && exit 1
fi
[ "${0##*/}" = bridge ] && echo "$CNI_COMMAND ${pod%%;*}" >>/srv/notes/cni
echo '{"cniVersion": "1.0.0", "interfaces": [{"name": "eth0"}], "ips": [{"interface": 0, "address": "198.51.100.2/24"}]}'
END
printf '#!/bin/sh\ncat >/dev/null\necho %s\n' "'{\"cniVersion\": \"0.3.1\"}'" >/usr/lib/cni/loopback
chmod 755 /usr/lib/cni/*
echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge"}]}' >/etc/cni/net.d/10-bridge.conflist

# With these settings containerd leaves alone what a host shares with the machine.
cat >/run/lab/cri.toml <<'END'
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "docker.io/lab/idle:latest"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni.bin_dir = "/usr/lib/cni"
  containerd.snapshotter = "native"
END
printf '[Service]\nKillMode=process\nExecStart=/usr/bin/containerd -c /run/lab/cri.toml\n' >/etc/systemd/system/containerd.service

ctr -n k8s.io images import --snapshotter native /run/idle.tar
old=$(grep -lx containerd /proc/[0-9]*/comm | cut -d/ -f3)
kill "$old"
while [ -d "/proc/$old" ]; do sleep .05; done
systemctl start containerd.service
