# An empty value sets no limit.
apiVersion: v1
kind: ConfigMap
metadata:
  name: opensearch-policies
  namespace: opensearch-operator
data:
  allowedVersions: '' # such as "2.19, 3.5.0"
  allowedRegistries: '' # such as "docker.io/opensearchproject, registry.example.com"
  requireTLS: 'true'
  requireBackups: 'true'
  maxNodes: '' # in all the pools of one cluster
  maxDiskPerNode: '' # such as 500Gi
  maxMemoryPerNode: '' # such as 32Gi
