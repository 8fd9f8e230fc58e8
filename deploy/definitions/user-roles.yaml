# Generated from the zod schemas by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: view.opensearch-operator.io
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups:
      - opensearch-operator.io
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
---
# Generated from the zod schemas by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: edit.opensearch-operator.io
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups:
      - opensearch-operator.io
    resources:
      - opensearchactiongroups
      - opensearchclusters
      - opensearchcomponenttemplates
      - opensearchindextemplates
      - opensearchindices
      - opensearchingestpipelines
      - opensearchismpolicies
      - opensearchoperations
      - opensearchrestores
      - opensearchroles
      - opensearchsnapshotpolicies
      - opensearchsnapshots
      - opensearchtenants
      - opensearchuserrolebindings
      - opensearchusers
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
---
# Generated from the zod schemas by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: service-binding.opensearch-operator.io
  labels:
    servicebinding.io/controller: "true"
rules:
  - apiGroups:
      - opensearch-operator.io
    resources:
      - opensearchusers
    verbs:
      - get
      - list
      - watch
