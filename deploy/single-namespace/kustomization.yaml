# An operator that lives in one existing namespace, watches only that, and has no ClusterRole.
# An administrator first runs, once: kubectl apply -k deploy/definitions
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: opensearch
resources:
  - ../operator
images:
  - name: opensearch-job-operator/controller
    newTag: dev
  - name: opensearch-job-operator/worker
    newTag: dev
configMapGenerator:
  - name: opensearch-operator-config
    namespace: opensearch-operator
    behavior: replace
    files:
      - config.yaml
patches:
  - target: { name: opensearch-operator-nodes }
    patch: |
      $patch: delete
      kind: ClusterRole
      metadata: { name: opensearch-operator-nodes }
  - target: { name: opensearch-operator-api.* }
    patch: |
      $patch: delete
      kind: Service
      metadata: { name: opensearch-operator-api }
  - target: { kind: ClusterRole }
    options: { allowKindChange: true }
    patch: |
      - { op: replace, path: /kind, value: Role }
  - target: { kind: ClusterRoleBinding }
    options: { allowKindChange: true }
    patch: |
      - { op: replace, path: /kind, value: RoleBinding }
      - { op: replace, path: /roleRef/kind, value: Role }
  # A namespace's admin may not grant these rights. The label lets a cluster administrator apply them apart.
  - target: { kind: Role|RoleBinding }
    patch: |
      kind: Role
      metadata: { name: any, labels: { app.kubernetes.io/component: rbac } }
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: OWN_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --namespaces=$(OWN_NAMESPACE)
