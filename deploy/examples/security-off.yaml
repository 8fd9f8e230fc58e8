# No TLS and no passwords: anything that can reach the Service can read and delete every index.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: open
spec:
  general:
    version: 3.5.0
  security:
    enabled: false
  nodePools:
    - component: nodes
      replicas: 1
      roles: [cluster_manager, data, ingest]
      diskSize: 1Gi
