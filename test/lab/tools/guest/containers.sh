# Puts every container image that a guest runs into its containerd. That takes seconds here, and minutes under emulation.
archives=$root/tmp/images
mkdir "$archives"

# layer NAME packs the folder $scratch/NAME.
layer() { tar -C "$scratch/$1" -cf "$scratch/$1.tar" .; }

# borrow LAYER FILE... copies files of the system, with the libraries that they need.
borrow() {
  mkdir -p "$scratch/$1"
  { printf '%s\n' "${@:2}"; chroot "$root" ldd "${@:2}" 2>/dev/null | grep -oP '\s\K/\S+' || true; } |
    sort -u | sed 's|^|.|' | tar -C "$root" -ch -T - | tar -C "$scratch/$1" -x
}

# image NAME COMMAND LAYER... writes an archive as docker save does.
image() {
  local name=$1 command=$2 layer sums= files=
  for layer in "${@:3}"; do
    sums+=",\"sha256:$(sha256sum <"$scratch/$layer.tar" | cut -c-64)\"" files+=",\"$layer.tar\""
  done
  cat >"$scratch/config.json" <<END
{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": [${sums#,}]},
 "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"], "Cmd": $command}}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"lab.invalid/$name\"], \"Layers\": [${files#,}]}]" >"$scratch/manifest.json"
  (cd "$scratch" && tar -cf "$archives/${name/:/-}.tar" manifest.json config.json $(printf '%s.tar ' "${@:3}"))
}

# component NAME VERSION FOLDER LAYER... is the image of one of Kubernetes' programs.
component() {
  install -D -t "$scratch/$1-$2/usr/local/bin" "$3/$1"
  layer "$1-$2"
  image "$1:v$2" null busybox libc "${@:4}" "$1-$2"
}

install -D -t "$scratch/busybox/bin" "$root/usr/bin/busybox"
install -d -m 1777 "$scratch/busybox/tmp"
chroot "$scratch/busybox" /bin/busybox --install -s /bin
layer busybox
image pause:latest '["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]' busybox

borrow libc /lib/x86_64-linux-gnu/{libm.so.6,libresolv.so.2,libdl.so.2,libpthread.so.0}
layer libc
for program in kube-apiserver kube-controller-manager kube-scheduler; do
  component $program "$KUBERNETES" "$CONTROL_PLANE"
done
borrow etcd /usr/bin/{etcd,etcdctl}
layer etcd
image etcd:3.5.16-0 null busybox etcd

borrow netfilter /usr/sbin/{xtables-nft-multi,nft,ipset,conntrack} /usr/lib/x86_64-linux-gnu/xtables
for program in ip{,6}tables{,-save,-restore}; do
  ln -s xtables-nft-multi "$scratch/netfilter/usr/sbin/$program"
done
layer netfilter
component kube-proxy "$KUBERNETES" "$NODE" netfilter
component kube-proxy "$OLD_KUBERNETES" "$OLD_NODE" netfilter

# This containerd only stores images: it has no CRI, no network and none of the machine's devices, and starts no container.
unshare --mount --net --pid --fork --kill-child bash -euc '
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  mount -t tmpfs run "$root/run"
  exec chroot "$root" bash -eu' <<'END'
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/run/containerd.toml
containerd --config /run/containerd.toml --log-level error &
until [[ -S /run/containerd/containerd.sock ]]; do kill -0 $!; sleep .1; done
for archive in /tmp/images/*.tar; do
  ctr --connect-timeout 3m --namespace k8s.io images import "$archive" </dev/null
done
kill $!
wait
END
rm -r "$archives"
