# The least that Sundown needs in a cluster that it drains. Apply it there, and
# put a token in the kubeconfig that the spec names:
#
#   kubectl apply -f deploy/rbac.yaml
#   kubectl -n kube-system create token sundown --duration 24h
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sundown
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sundown
rules:
  # This namespace's UID identifies the cluster.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # The public CA certificate shows which hosts belong to it.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-root-ca.crt]
    verbs: [get]
  # A cluster that runs the Rancher server is refused.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [rancher]
    verbs: [get]
  # patch is for the cordon.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, get, patch]
  # delete is for pods that a disruption budget still holds at the deadline.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # The plan names the budgets that will hold the drain up.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # The plan lists load balancers and volumes. delete releases a load balancer.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [list, delete]
  # Karpenter terminates its machines when these are deleted.
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list, delete]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, delete]
  # A node that leaves is checked for local volumes.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  # A claim says which Helm release its volume would be lost with.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sundown
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sundown
subjects:
  - kind: ServiceAccount
    name: sundown
    namespace: kube-system
---
# What sundown remove-node and sundown apply add. Leave out this role and its
# binding if only whole clusters are taken down.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sundown-remove-node
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
  # A machine is not destroyed while a volume is attached to it.
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
  # These hold the address by which nodes reach the control plane, which must not be a leaving node's.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-info]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubeadm-config]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-proxy]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sundown-remove-node
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sundown-remove-node
subjects:
  - kind: ServiceAccount
    name: sundown
    namespace: kube-system
---
# What drain.deleteVolumes adds. It destroys data, so it is not bound here:
#
#   kubectl create clusterrolebinding sundown-delete-volumes \
#     --clusterrole sundown-delete-volumes --serviceaccount kube-system:sundown
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sundown-delete-volumes
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [delete]
