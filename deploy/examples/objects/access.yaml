# For the cluster of minimal.yaml. First: kubectl create secret generic shop-passwords --from-literal=clerk=...
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchUser
metadata:
  name: clerk
spec:
  opensearchCluster:
    name: demo
  passwordFrom:
    name: shop-passwords
    key: clerk
  backendRoles: [shop]
  attributes:
    branch: 12
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchUserRoleBinding
metadata:
  name: clerks
spec:
  opensearchCluster:
    name: demo
  roles: [orders_reader]
  users: [clerk]
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchRole
metadata:
  name: orders-reader
spec:
  opensearchCluster:
    name: demo
  name: orders_reader
  indexPermissions:
    - indexPatterns: [orders*]
      allowedActions: [look-up]
  tenantPermissions:
    - tenantPatterns: [shop]
      allowedActions: [kibana_all_read]
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchActionGroup
metadata:
  name: look-up
spec:
  opensearchCluster:
    name: demo
  type: index
  allowedActions: ['indices:data/read/search*', 'indices:data/read/get']
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchTenant
metadata:
  name: shop
spec:
  opensearchCluster:
    name: demo
  description: The shop's dashboards
