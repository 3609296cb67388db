apiVersion: k0s.k0sproject.io/v1beta1
kind: ClusterConfig
metadata:
  name: k0s
---
apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
metadata:
  name: edge
spec:
  hosts:
    - role: controller
      hostname: not-a-node
      ssh:
        address: 192.0.2.11
        port: 22
        keyPath: /keys/edge
    - role: controller+worker
      hostname: Edge-2
      localhost:
        enabled: false
      ssh:
        address: 192.0.2.12
        user: ${SUNDOWN_TEST_USER:-ops}
        port: 2222
        bastion:
          address: 198.51.100.1
          port: 2200
          keyPath: /keys/bastion
    - role: worker
      environment:
        TOKEN: $SUNDOWN_TEST_UNSET
      openSSH:
        address: edge-3
        options:
          StrictHostKeyChecking: false
          User: core
          ProxyJump: jump@198.51.100.2
