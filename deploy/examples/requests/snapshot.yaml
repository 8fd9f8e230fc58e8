# Takes one snapshot of the cluster of backups.yaml.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchSnapshot
metadata:
  name: before-reindex
spec:
  opensearchCluster:
    name: logs
  repository: backups
