# What the operator needs in each namespace that it watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: opensearch-operator
rules:
  # It creates and deletes only the copies on which it rehearses an upgrade.
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchclusters]
    verbs: [get, list, watch, create, delete]
  # OpenShift asks for the right to update finalizers before it accepts an owner reference.
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchclusters/status, opensearchclusters/finalizers]
    verbs: [update]
  # The patch on operations, snapshots and restores is for the annotation by which a copy is known.
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchoperations]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchoperations/status]
    verbs: [update]
  # The backup schedule and the step before an upgrade create snapshots.
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchsnapshots]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchrestores]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [opensearch-operator.io]
    resources: [opensearchsnapshots/status, opensearchrestores/status]
    verbs: [update]
  # Declared objects. The patch is for their finalizer.
  - apiGroups: [opensearch-operator.io]
    resources:
      - opensearchactiongroups
      - opensearchcomponenttemplates
      - opensearchindextemplates
      - opensearchindices
      - opensearchingestpipelines
      - opensearchismpolicies
      - opensearchroles
      - opensearchsnapshotpolicies
      - opensearchtenants
      - opensearchuserrolebindings
      - opensearchusers
    verbs: [get, list, watch, patch]
  - apiGroups: [opensearch-operator.io]
    resources:
      - opensearchactiongroups/status
      - opensearchcomponenttemplates/status
      - opensearchindextemplates/status
      - opensearchindices/status
      - opensearchingestpipelines/status
      - opensearchismpolicies/status
      - opensearchroles/status
      - opensearchsnapshotpolicies/status
      - opensearchtenants/status
      - opensearchuserrolebindings/status
      - opensearchusers/status
    verbs: [update]
  # To adopt a cluster of the opensearch.org operator: its finalizers are removed, and a status tells it to keep off.
  - apiGroups: [opensearch.org, opensearch.opster.io]
    resources:
      - opensearchactiongroups
      - opensearchclusters
      - opensearchcomponenttemplates
      - opensearchindextemplates
      - opensearchismpolicies
      - opensearchroles
      - opensearchsnapshotpolicies
      - opensearchtenants
      - opensearchuserrolebindings
      - opensearchusers
    verbs: [get, list, patch]
  - apiGroups: [opensearch.org, opensearch.opster.io]
    resources:
      - opensearchactiongroups/status
      - opensearchclusters/finalizers
      - opensearchclusters/status
      - opensearchcomponenttemplates/status
      - opensearchindextemplates/status
      - opensearchismpolicies/status
      - opensearchroles/status
      - opensearchsnapshotpolicies/status
      - opensearchtenants/status
      - opensearchuserrolebindings/status
    verbs: [update]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [get, list, create, patch, delete]
  # For spec.expose. The operator reads these only for a cluster that asks for one.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, backendtlspolicies]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [traefik.io]
    resources: [serverstransports]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, update, delete]
  - apiGroups: ['']
    resources: [secrets]
    # Where owner references are policed, as on OpenShift, changing them for deletionPolicy takes `delete`.
    verbs: [get, list, watch, create, patch, update, delete]
  - apiGroups: ['']
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch, patch, delete]
  # Only for a dry run of a new claim, before an old one is given up for it.
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [create]
  - apiGroups: ['']
    resources: [events]
    verbs: [list, create]
  # For each cluster's workers. Without `escalate` and `bind`, it can grant nothing that it does not hold itself.
  # `delete` lets it become their owner again after a restore or an orphaning, where owner references are policed.
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: opensearch-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opensearch-operator
subjects:
  - kind: ServiceAccount
    name: opensearch-operator
