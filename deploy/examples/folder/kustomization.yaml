# A cluster and its objects, as a GitOps tool would apply them. See docs/gitops.md.
# First: kubectl create secret generic passwords --from-literal=clerk=...
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: staging-
components:
  - ../../components/name-references
resources:
  - cluster.yaml
  - access.yaml
  - indices.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: shop
configMapGenerator:
  - name: synonyms
    files: [synonyms.txt]
    # The nodes mount it, and a node that is rolled back needs it under its old name.
    options: { disableNameSuffixHash: true }
