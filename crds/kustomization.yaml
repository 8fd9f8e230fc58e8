# Generated from the zod schemas by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - opensearchclusters.yaml
  - opensearchoperations.yaml
  - opensearchsnapshots.yaml
  - opensearchrestores.yaml
