apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: demo
spec:
  general:
    version: 3.5.0
  nodePools:
    - component: nodes
      replicas: 1
      roles: [cluster_manager, data, ingest]
      diskSize: 1Gi
