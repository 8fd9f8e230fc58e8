# Restarts the cluster of minimal.yaml, one node at a time.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchOperation
metadata:
  name: restart-demo
spec:
  opensearchCluster:
    name: demo
  type: Restart
  reason: New kernel
