# For a folder with your clusters and their objects. See docs/gitops.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - configuration.yaml
