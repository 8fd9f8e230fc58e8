# Search for the shop.
apiVersion: opensearch.opster.io/v1
kind: OpenSearchCluster
metadata:
  name: shop # also the name of the Helm release
spec:
  security:
    config:
    tls:
      http:
        generate: true
      transport:
        generate: true
        perNode: true
  general:
    serviceName: search
    version: 2.19.1
    vendor: opensearch
    additionalConfig:
      # The test hosts have little disk.
      cluster.routing.allocation.disk.threshold_enabled: false
  confMgmt:
    smartScaler: true
  nodePools:
    - component: nodes
      replicas: 1
      diskSize: 1
      roles: [master, data]
      labels:
        tier: 1
      pdb:
        enable: true
        maxUnavailable: 1
      resources:
        requests:
          cpu: 50m
          memory: 768Mi
