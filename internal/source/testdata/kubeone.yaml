apiVersion: kubeone.k8c.io/v1beta2
kind: KubeOneCluster
name: edge
versions:
  kubernetes: 1.33.1
controlPlane:
  hosts:
    - publicAddress: 192.0.2.11
      privateAddress: 203.0.113.11
      hostname: cp-1
      sshPrivateKeyFile: /keys/edge
staticWorkers:
  hosts:
    - privateAddress: 203.0.113.12
      sshUsername: ops
      sshPort: 2222
      bastion: 198.51.100.1
      bastionPort: 2200
      bastionPrivateKeyFile: /keys/bastion
dynamicWorkers:
  - name: pool1
    replicas: 2
