# Makes a lab host look like a k0s $ROLE, with its data in $DATA. k0s itself is a shell under that name. Like the
# real one, it starts its parts from $DATA/bin. They outlive it here, as they do when k0s is killed.

put() { mkdir -p "${1%/*}" && printf '%s\n' "${2-}" >"$1"; }
kubeconfig() { put "$1" "clusters:"$'\n'"- cluster:"$'\n'"    certificate-authority-data: $(base64 -w0 <<<"$CA")"$'\n'"    server: $2"; }

mkdir -p /run/lab /run/k0s /etc/k0s "$DATA/bin" && mkfifo /run/lab/never
install -D /usr/bin/dash /usr/local/bin/k0s
case $ROLE in
controller)
  parts="etcd kube-apiserver kube-controller-manager kube-scheduler konnectivity-server" flags=--config=/etc/k0s/k0s.yaml
  put /etc/k0s/k0s.yaml $'apiVersion: k0s.k0sproject.io/v1beta1\nkind: ClusterConfig\nspec:\n  storage:\n    type: etcd'
  put /run/k0s/k0s.yaml $'spec:\n  k0sVars:\n    DataDir: '"$DATA"$'\n    EtcdDataDir: '"$DATA/etcd"
  put "$DATA/pki/ca.crt" "$CA" && put "$DATA/pki/ca.key" "$TOKEN" && kubeconfig "$DATA/pki/admin.conf" https://localhost:6443
  put "$DATA/etcd/member/snap/db" && put "$DATA/konnectivity.conf" && put "$DATA/manifests/coredns/coredns.yaml" && mkdir "$DATA/helmhome"
  ;;
worker)
  parts=kubelet flags=--token-file=/etc/k0s/k0stoken
  put /etc/k0s/k0stoken "$TOKEN" && put /etc/k0s/containerd.toml '# k0s_managed=true' && mkdir /etc/k0s/containerd.d
  kubeconfig "$DATA/kubelet.conf" "$SERVER" && put /run/k0s/kubelet/ca.crt "$CA" && put "$DATA/worker-profile.yaml"
  put "$DATA/kubelet/pki/kubelet-client-current.pem" "$TOKEN" && mkdir -p "$DATA/images" /usr/libexec/k0s/kubelet-plugins/volume/exec
  mount --mkdir -t tmpfs tmpfs "$DATA/kubelet/pods/web/volumes/token"
  put /etc/cni/net.d/10-kuberouter.conflist && put /var/log/pods/web/0.log
  put /run/lab/containerd.toml $'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]'
  cp /usr/bin/containerd "$DATA/bin/"
  start="'$DATA/bin/containerd' -c /run/lab/containerd.toml --root='$DATA/containerd' --state=/run/k0s/containerd --address=/run/k0s/containerd.sock &"
  ;;
esac
for part in $parts; do
  cp /usr/bin/dash "$DATA/bin/$part"
  start="${start-} '$DATA/bin/$part' -c 'read -r _ </run/lab/never' &"
done
# The shell takes its first argument for a script, and a unit starts in /.
echo "$start read -r _ </run/lab/never" >"/$ROLE"
put "/etc/systemd/system/k0s$ROLE.service" "[Service]
ExecStart=/usr/local/bin/k0s $ROLE $flags --data-dir=${DATA// /\\x20}
KillMode=process"
(cd / && systemctl enable "k0s$ROLE.service" && systemctl start "k0s$ROLE.service")

for _ in {1..1200}; do
  grep -qsx "${part:0:15}" /proc/[0-9]*/comm && [[ $ROLE == controller || -S /run/k0s/containerd.sock ]] && break
  sleep .1
done
[[ $ROLE == controller ]] || container /run/k0s/containerd.sock k8s.io 0123456789abcdef pod
