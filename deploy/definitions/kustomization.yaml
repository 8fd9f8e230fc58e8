# What running clusters depend on, and so stays when the operator is removed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crds
  - deletion-protection.yaml
  - user-roles.yaml
