apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: shop
spec:
  general:
    version: 3.5.0
    additionalVolumes:
      - name: synonyms
        path: /usr/share/opensearch/config/synonyms
        restartPods: true
        configMap:
          name: synonyms
  nodePools:
    - component: nodes
      replicas: 1
      roles: [cluster_manager, data, ingest]
      diskSize: 1Gi
