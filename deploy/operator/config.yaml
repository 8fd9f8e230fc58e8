# Every setting is listed in docs/install.md. The images are set in kustomization.yaml.
namespaces: [] # all
clusterDomain: cluster.local
log:
  format: text
  level: info
