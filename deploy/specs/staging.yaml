# A Rancher cluster on machines that Terraform made. Its nodes are asked of Rancher.
name: staging
rancher:
  url: https://rancher.example.com
  tokenFile: /etc/sundown/secrets/rancher-token
ssh:
  user: rke
  keyFile: /etc/sundown/secrets/id_ed25519
  knownHosts: /etc/sundown/secrets/known_hosts
terraform:
  dir: /var/lib/sundown/staging
  targets: [module.nodes]
