# A cluster and its objects, as a GitOps tool would apply them. See docs/gitops.md.
# First: openssl rand -hex 16 | tr -d '\n' > clerk.password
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
secretGenerator:
  - name: passwords
    files: [clerk=clerk.password]
configMapGenerator:
  - name: synonyms
    files: [synonyms.txt]
