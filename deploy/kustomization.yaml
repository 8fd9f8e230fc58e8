# kubectl apply -k deploy
#
# To remove the operator: kubectl delete -k deploy/operator
# The clusters keep running. Deleting the CRDs is a step of its own, which docs/upgrade.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - definitions
  - operator
# With the Prometheus Operator installed, add `components: [components/monitoring]`.
# To use your own registry, add `newName` to both.
images:
  - name: opensearch-job-operator/controller
    newTag: dev
  - name: opensearch-job-operator/worker
    newTag: dev
