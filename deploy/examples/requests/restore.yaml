# Brings a deleted index back into the cluster of backups.yaml.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchRestore
metadata:
  name: orders-back
spec:
  opensearchCluster:
    name: logs
  repository: backups
  snapshot: _latest
  indices: [orders]
