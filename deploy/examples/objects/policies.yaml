# For the cluster of minimal.yaml. It needs the index-management plugin.
---
apiVersion: opensearch-operator.io/v1
kind: OpenSearchISMPolicy
metadata:
  name: expire-events
spec:
  opensearchCluster:
    name: demo
  description: Roll over daily, delete after a month
  defaultState: hot
  ismTemplate:
    indexPatterns: [events-*]
  states:
    - name: hot
      actions:
        - rollover: { minIndexAge: 1d }
      transitions:
        - stateName: gone
          conditions: { minIndexAge: 30d }
    - name: gone
      actions:
        - delete: {}
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchSnapshotPolicy
metadata:
  name: nightly
spec:
  opensearchCluster:
    name: demo
  policyName: nightly
  creation:
    schedule:
      cron: { expression: 0 2 * * *, timezone: UTC }
  deletion:
    deleteCondition: { maxAge: 48h }
  snapshotConfig:
    repository: backups
