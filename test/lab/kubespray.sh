# Installs etcd and etcd-events as Kubespray's role does, with the etcd_deployment_type $TYPE. On the host, etcd is a
# shell under that name. For Docker the containers are started afterwards, and the wrapper only idles.

put() { mkdir -p "${1%/*}" && printf '%s\n' "${2-}" >"$1"; }

mkdir -p /run/lab /etc/ssl/certs && { [[ -p /run/lab/never ]] || mkfifo /run/lab/never; }
put /etc/ssl/etcd/ssl/ca.pem "$CA" && put /etc/ssl/etcd/openssl.conf && put /usr/local/bin/etcd-scripts/make-ssl-etcd.sh
for name in ca-key {member,admin,node}-host{,-key}; do put "/etc/ssl/etcd/ssl/$name.pem" "$TOKEN"; done
put /var/backups/etcd-2026-01-15_03:00:00/snapshot.db snapshot
install -D /usr/bin/dash /usr/local/bin/etcd
put /run/lab/etcd 'read -r _ </run/lab/never'

for suffix in '' -events; do
  put "/var/lib/etcd$suffix/member/snap/db"
  put "/etc/etcd$suffix.env" "ETCD_DATA_DIR=/var/lib/etcd$suffix
ETCD_INITIAL_CLUSTER_TOKEN=k8s${suffix/-/_}_etcd
ETCD_NAME=etcd1$suffix
ETCD_TRUSTED_CA_FILE=/etc/ssl/etcd/ssl/ca.pem"
  # The stand-in for systemctl reads no EnvironmentFile, so env does.
  unit="EnvironmentFile=/etc/etcd$suffix.env
ExecStart=env \$(cat /etc/etcd$suffix.env) /usr/local/bin/etcd /run/lab/etcd"
  [[ $TYPE == host ]] || unit="EnvironmentFile=-/etc/etcd$suffix.env
ExecStart=/usr/bin/dash /run/lab/etcd
ExecStartPre=-/usr/bin/docker rm -f etcd1$suffix
ExecStop=/usr/bin/docker stop etcd1$suffix"
  put "/etc/systemd/system/etcd$suffix.service" "[Service]"$'\n'"$unit"
  systemctl enable "etcd$suffix.service" && systemctl start "etcd$suffix.service"
done
