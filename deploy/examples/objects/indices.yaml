# For the cluster of minimal.yaml.
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchIndex
metadata:
  name: orders
spec:
  opensearchCluster:
    name: demo
  settings:
    number_of_shards: 1
    number_of_replicas: 0
    refresh_interval: 5s
  mappings:
    properties:
      total: { type: double }
  aliases:
    sales: {}
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchIndex
metadata:
  name: events-shop
spec:
  opensearchCluster:
    name: demo
  dataStream: true
  deletionPolicy: Delete
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchIndexTemplate
metadata:
  name: events
spec:
  opensearchCluster:
    name: demo
  indexPatterns: [events-*]
  composedOf: [small]
  priority: 10
  dataStream: {}
  template:
    settings:
      default_pipeline: stamp
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchComponentTemplate
metadata:
  name: small
spec:
  opensearchCluster:
    name: demo
  template:
    settings:
      number_of_replicas: 0
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchIngestPipeline
metadata:
  name: stamp
spec:
  opensearchCluster:
    name: demo
  processors:
    - set: { field: source, value: shop }
