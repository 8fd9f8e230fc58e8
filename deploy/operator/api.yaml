apiVersion: v1
kind: Service
metadata:
  name: opensearch-operator-api
spec:
  selector:
    app.kubernetes.io/name: opensearch-operator
  ports:
    - name: https
      port: 443
      targetPort: api
---
# Who is calling, and may they? The API writes with its caller's token, so it needs no right to write.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: opensearch-operator-api
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: opensearch-operator-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opensearch-operator-api
subjects:
  - kind: ServiceAccount
    name: opensearch-operator
---
# Every ServiceAccount may fetch the CA with which to verify the API. GKE can refuse a binding to system:authenticated.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: opensearch-operator-api-ca
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [opensearch-operator-api-ca]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: opensearch-operator-api-ca-readers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opensearch-operator-api-ca
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:serviceaccounts
