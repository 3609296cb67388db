# Every key of a spec.
version: 1
name: staging
rancher:
  url: https://rancher.example.com
  cluster: c-7x2kq # its id
  tokenFile: secrets/token
  caFile: rancher-ca.pem
  timeout: 45m
kubernetes:
  kubeconfig: ../kube_config_cluster.yml
  context: staging
ssh:
  user: rke
  port: 2222
  keyFile: ~/.ssh/id_ed25519
  certFile: ~/.ssh/signed.pub
  knownHosts: /dev/null
  hostKeys: accept-new
  timeout: 20s
  bastion: {address: jump.example.com, user: ops, port: 22, keyFile: keys/jump, certFile: keys/jump.crt}
nodes:
  - address: 192.0.2.11
    name: worker-1
    ssh: {user: admin, keyFile: keys/admin}
    dockerSocket: /run/docker.sock
    resources: ['proxmox_vm_qemu.node["a"]']
  - address: 2001:db8::12
terraform:
  dir: infra
  workspace: default
  varFiles: [staging.tfvars]
  binary: bin/tofu
  targets:
    - module.nodes
    - aws_instance.node[0]
  all: false
  keep: [module.dns]
order: delete-first
drain:
  timeout: 1h30m
purge: {scope: containers}
protect: true
