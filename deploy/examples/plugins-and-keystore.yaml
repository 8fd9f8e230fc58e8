# The pods wait for this Secret:
#   kubectl create secret generic s3-credentials --from-file=access-key --from-file=secret-key
apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: archive
spec:
  general:
    version: 3.5.0
    pluginsList: [repository-s3]
    keystore:
      - secret:
          name: s3-credentials
        keyMappings:
          access-key: s3.client.default.access_key
          secret-key: s3.client.default.secret_key
    additionalConfig:
      s3.client.default.region: eu-west-1
      s3.client.default.max_retries: 5
  nodePools:
    - component: nodes
      replicas: 3
      roles: [cluster_manager, data, ingest]
      resources:
        requests: { memory: 2Gi }
