# For the kustomization that installs Argo CD. See docs/gitops.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
