# What running clusters depend on, and so stays when the operator is removed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crds
  - deletion-protection.yaml
  - password-protection.yaml
  - removal-protection.yaml
  - user-roles.yaml
# Flux and Argo CD then leave these objects in place, and do not retry a deletion that is refused.
commonAnnotations:
  kustomize.toolkit.fluxcd.io/prune: disabled
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
