# What the operator reads outside the namespaces that it watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: opensearch-operator-nodes
rules:
  # Zone awareness reads the zone label of the Node that a pod runs on. Pods move off a Node that is cordoned.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch]
  # The Leases in kube-node-lease show that an observer's machine has died, half a minute before its Node does.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  # A volume on a machine's own disk keeps the disruption budget closed while it has the last copy of a shard.
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [get]
  # No claim is replaced by one of a class that does not exist.
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: opensearch-operator-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opensearch-operator-nodes
subjects:
  - kind: ServiceAccount
    name: opensearch-operator
