# The keys and values that neither listed.yaml nor sourced.yaml can also have.
name: hosted
kubernetes: {kubeconfig: kubeconfig}
purge: {scope: none}
ttl: 7d
approval: {signers: allowed_signers, need: 2}
