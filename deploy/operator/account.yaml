apiVersion: v1
kind: ServiceAccount
metadata:
  name: opensearch-operator
---
# What the operator needs in its own namespace: its Lease and its status.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: opensearch-operator-manager
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [opensearch-operator]
    verbs: [get, update]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [opensearch-operator-status]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: opensearch-operator-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opensearch-operator-manager
subjects:
  - kind: ServiceAccount
    name: opensearch-operator
