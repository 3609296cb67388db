# An RKE cluster without Rancher, on hosts that stay. The kubeconfig needs the rights in ../rbac.yaml.
name: bare-metal
kubernetes:
  kubeconfig: /etc/sundown/secrets/bare-metal.kubeconfig
ssh:
  user: rke
  keyFile: /etc/sundown/secrets/id_ed25519
  knownHosts: /etc/sundown/secrets/known_hosts
  bastion: {address: jump.example.com, user: ops}
nodes:
  - {address: 192.0.2.11, name: node1}
  - {address: 192.0.2.12, name: node2}
