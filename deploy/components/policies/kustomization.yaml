# A platform team's limits on every OpenSearchCluster. docs/teams.md shows how to add it and set them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - parameters.yaml
  - images.yaml
  - protection.yaml
  - size.yaml
