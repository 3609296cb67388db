# In the shape that `rke config` writes.
nodes:
- address: 192.0.2.11
  port: "22"
  internal_address: ""
  role:
  - controlplane
  - etcd
  hostname_override: Master-1
  user: rke
  docker_socket: /var/run/docker.sock
  ssh_key: ""
  ssh_key_path: keys/master
  ssh_cert: ""
  ssh_cert_path: ""
  labels: {}
  taints: []
- address: worker.example.com
  port: "2222"
  role:
  - worker
  hostname_override: ""
  user: ops
  docker_socket: ""
  ssh_key: ""
  ssh_key_path: ""
addons: |-
  data: ${not_ours} {{ nor_this }}
ssh_key_path: /keys/shared
ssh_agent_auth: false
cluster_name: staging
bastion_host:
  address: ""
  port: ""
  user: ""
