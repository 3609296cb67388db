# The keys and values that listed.yaml cannot also have.
name: "007"
rancher: {url: 'https://rancher.example.com/', tokenEnv: CI_RANCHER_TOKEN}
kubernetes: {kubeconfigFrom: cluster.rkestate}
nodesFrom: 'infra#module.staging.rke_cluster.this'
terraform: {dir: infra, binary: tofu, all: true}
order: drain-first
drain: {deleteVolumes: true}
purge: {scope: containers}
hooks:
  - name: archive
    before: destroy
    run: |
      tar -czf /tmp/logs.tgz /var/log
      echo "$SUNDOWN_NODE"
expires: 2027-01-15 19:00 Europe/Berlin
