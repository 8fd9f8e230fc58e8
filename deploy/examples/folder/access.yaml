# spec.name keeps the names in OpenSearch free of the prefix that kustomize gives to metadata.name.
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchUser
metadata:
  name: clerk
spec:
  opensearchCluster:
    name: shop
  name: clerk
  passwordFrom:
    name: passwords
    key: clerk
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchRole
metadata:
  name: product-reader
spec:
  opensearchCluster:
    name: shop
  name: product_reader
  indexPermissions:
    - indexPatterns: [products]
      allowedActions: [read]
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchUserRoleBinding
metadata:
  name: clerks
spec:
  opensearchCluster:
    name: shop
  roles: [product_reader]
  users: [clerk]
