apiVersion: v1
kind: Config
current-context: admin@staging
clusters:
- name: staging
  cluster:
    server: https://192.0.2.11:6443
contexts:
- name: admin@staging
  context:
    cluster: staging
    user: admin
users:
- name: admin
  user:
    token: SECRET-TOKEN
