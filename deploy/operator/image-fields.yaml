# Lets an `images:` list set the worker's image too, although no container here runs it.
images:
  - kind: Deployment
    path: spec/template/metadata/annotations/opensearch-operator.io\/worker-image
