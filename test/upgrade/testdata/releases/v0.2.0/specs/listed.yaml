# With sourced.yaml, every key of a spec. Some keys exclude each other.
version: 1
name: staging
rancher:
  url: https://rancher.example.com
  cluster: c-7x2kq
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
  certFile: ~/.ssh/id_ed25519-cert.pub
  knownHosts: /dev/null
  hostKeys: accept-new
  timeout: 20s
  bastion: {address: jump.example.com, user: ops, port: 22, keyFile: keys/jump, certFile: keys/jump.crt}
nodes:
  - address: 192.0.2.11
    name: worker-1
    ssh:
      user: admin
      port: 22
      keyFile: keys/admin
      certFile: keys/admin.crt
      knownHosts: keys/known_hosts
      hostKeys: strict
      timeout: 1m
      bastion: {address: 192.0.2.1, user: edge, port: 2200, keyFile: keys/edge, certFile: keys/edge.crt}
    dockerSocket: /run/docker.sock
    resources: ['proxmox_vm_qemu.node["a"]']
  - address: 2001:db8::12
terraform:
  dir: infra
  workspace: staging
  varFiles: [staging.tfvars]
  binary: bin/tofu
  targets: [module.nodes, 'aws_instance.node[0]']
  keep: [module.dns]
order: delete-first
drain: {timeout: 1h30m}
purge: {scope: host}
hooks:
  - {name: leave-consul, before: purge, on: node, run: consul leave, timeout: 30s}
  - {name: silence, before: drain, on: worker, run: ./silence.sh, dir: scripts}
  - {name: detach, resource: null_resource.agent, run: ./detach.sh}
  - {name: snapshot, before: start, role: etcd, once: true, run: sudo rke2 etcd-snapshot save}
  - {name: close-ticket, after: end, once: true, run: ./close-ticket.sh}
rescue: {dir: ~/backups}
expires: 2027-01-15T18:00:00Z
protect: true
