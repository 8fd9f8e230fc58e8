# Every setting is listed in docs/install.md. The namespace and the images are set in kustomization.yaml.
readNodes: false # it would take a ClusterRole
api:
  enabled: false # so would reviewing its callers' tokens
clusterDomain: cluster.local
log:
  format: text
  level: info
