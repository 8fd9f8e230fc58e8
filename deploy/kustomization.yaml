# kubectl apply -k deploy
#
# To remove the operator and keep the clusters: kubectl delete -k deploy/operator
# Deleting this folder instead deletes the CRDs, and with them every cluster.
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
