# Makes a lab host look like a node of $KIND, with its data in $DATA. containerd, the containers, mounts, links and
# rules are real. The distribution's own programs are a shell under their names, which runs $ON_START and idles.

put() { mkdir -p "${1%/*}" && printf '%s\n' "${2-}" >"$1"; }
until_true() { for _ in {1..1200}; do "$@" &>/dev/null && return; sleep .1; done; return 1; }

# service UNIT FOLDER PROGRAM SCRIPT
service() {
  mkdir -p "${3%/*}" && cp /usr/bin/dash "$3"
  put "/run/lab/$1" "$4${4:+; }read -r _ </run/lab/never"
  put "$2/$1" "[Service]"$'\n'"ExecStart=$3 /run/lab/$1"
  systemctl enable "$1" && systemctl start "$1"
}

mkdir -p /run/lab && mkfifo /run/lab/never
put /run/lab/containerd.toml $'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]'

case $KIND in
rke2 | k3s)
  put "$DATA/agent/server-ca.crt" "$CA" && put "$DATA/server/tls/server-ca.crt" "$CA"
  put "$DATA/server/token" "$TOKEN" && put "$DATA/server/db/etcd/member/wal" && put "$DATA/server/cred/passwd"
  ln -s "$DATA/server/token" "$DATA/server/node-token" && put "/etc/rancher/$KIND/$KIND.yaml" "$TOKEN"
  put "$DATA/server/db/snapshots/etcd-snapshot-1" snapshot
  put "/etc/rancher/$KIND/config.yaml" "token: $TOKEN"$'\n'"server: https://192.0.2.10:9345"$'\n'"$CONFIG"
  put /etc/rancher/node/password && put "$BIN/$KIND-uninstall.sh" 'touch /vendor-script-ran'
  chmod 700 "$DATA/server" "$DATA/agent" && chmod 600 "/etc/rancher/$KIND/config.yaml"
  mkdir -p "$DATA/data/v1/bin" && cp /usr/bin/containerd "$DATA/data/v1/bin/"
  start="'$DATA/data/v1/bin/containerd' -c /run/lab/containerd.toml -a $SOCKET --root '$DATA/agent/containerd' --state /run/k3s/containerd & ${ON_START:-:}"
  ;;&
rke2)
  ln -s "$DATA/data/v1/bin" "$DATA/bin"
  # Its containerd outlives it here, and K3s's does not, so that both cases are met.
  service rke2-server.service /usr/local/lib/systemd/system "$BIN/rke2" "$start"
  # What Rancher's plans and its installer image write.
  put "$DATA/etc/config-files/cloud-provider-config" "$TOKEN" && put "$DATA/etc/tls/registries/mirror/tls.key"
  put "$DATA/kube-api-authn-webhook.yaml" && put "$DATA/system-agent-installer/rke2_restart_stamp" && put "$DATA/capr/etcd-restore/bin/wait_for_ready.sh"
  put "$DATA/server/manifests/rancher/cluster-agent.yaml" "$TOKEN" && put "$DATA/server/manifests/rke2-canal.yaml"
  put /etc/rancher/rke2/config.yaml.d/50-rancher.yaml {} && put /etc/rancher/rke2/registries.yaml "$TOKEN" && put /etc/rancher/rke2/rke2-pss.yaml
  put /etc/rancher/agent/config.yaml && put /var/lib/rancher/agent/rancher2_connection_info.json "$TOKEN"
  service rancher-system-agent.service /etc/systemd/system /usr/local/bin/rancher-system-agent \
    'while sleep .3; do systemctl enable rke2-server.service; systemctl start rke2-server.service; done'
  ;;
k3s)
  put "$DATA/storage/pvc-1/table" volume && ln -s k3s "$BIN/crictl" && put "$BIN/k3s-killall.sh"
  service k3s.service /etc/systemd/system "$BIN/k3s" "setpriv --pdeathsig KILL $start"
  ;;
kubeadm)
  put /etc/kubernetes/pki/ca.crt "$CA" && put /etc/kubernetes/kubelet.conf "    server: https://127.0.0.1:7443"
  put /var/lib/etcd/member/wal && put /var/lib/kubelet/kubeadm-flags.env "KUBELET_KUBEADM_ARGS=\"--container-runtime-endpoint=unix://$SOCKET\""
  put /etc/kubernetes/manifests/etcd.yaml 'spec: {containers: [{command: [etcd, --data-dir=/var/lib/etcd]}]}'
  put /var/lib/kubelet/config.yaml 'kind: KubeletConfiguration' && put /var/lib/kubelet/pki/kubelet-client-current.pem && put /var/lib/kubelet/cpu_manager_state
  mkdir -p /var/lib/kubelet/{checkpoints,device-plugins,plugins_registry} /usr/libexec/kubernetes/kubelet-plugins/volume/exec
  service kubelet.service /usr/lib/systemd/system /usr/bin/kubelet "${ON_START-}"
  ;;
esac
until_true test -S "$SOCKET"
container "$SOCKET" k8s.io 0123456789abcdef pod

put /var/log/pods/web/0.log && put /etc/cni/net.d/10-canal.conflist && put /opt/cni/bin/calico && put /var/lib/cni/results/web
put /run/flannel/subnet.env && put /var/lib/calico/nodename
mount --mkdir -t tmpfs tmpfs /var/lib/kubelet/pods/web/volumes/token

netns=cni-00000000-1111-2222-3333-444444444444
ip netns add $netns
ip -batch - <<END
link add cni0 type bridge
link add veth0a1b2c3d type veth peer name eth0 netns $netns
link set veth0a1b2c3d master cni0
link add flannel.1 type vxlan id 1 dstport 8472
link add cali0123456789a type veth peer name eth1 netns $netns
link add cilium_host type veth peer name cilium_net
route add blackhole 198.51.100.0/26 proto bird
END
ipset create KUBE-CLUSTER-IP hash:ip && ipset create cali40all-ipam-pools hash:net
nft add table ip kube-proxy
for backend in iptables-legacy iptables-nft ip6tables-legacy; do
  $backend-restore --noflush <<END
*filter
:KUBE-FIREWALL - [0:0]
:cali-INPUT - [0:0]
:CILIUM_FORWARD - [0:0]
-I INPUT -j KUBE-FIREWALL
-I INPUT -m comment --comment "cali:Cz_u1IQiXIMmKD4c" -j cali-INPUT
-A FORWARD -m comment --comment "cilium-feeder: CILIUM_FORWARD" -j CILIUM_FORWARD
-A FORWARD -m comment --comment "flanneld forward" -j ACCEPT
-A cali-INPUT -j KUBE-FIREWALL
COMMIT
END
done
iptables -t nat -N KUBE-SERVICES && iptables -t nat -A OUTPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
iptables -t nat -A KUBE-SERVICES -m set --match-set KUBE-CLUSTER-IP dst -j RETURN
