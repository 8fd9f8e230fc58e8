# Generated from the zod schemas by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - opensearchclusters.yaml
  - opensearchoperations.yaml
  - opensearchsnapshots.yaml
  - opensearchrestores.yaml
  - opensearchactiongroups.yaml
  - opensearchtenants.yaml
  - opensearchroles.yaml
  - opensearchusers.yaml
  - opensearchuserrolebindings.yaml
  - opensearchingestpipelines.yaml
  - opensearchcomponenttemplates.yaml
  - opensearchindextemplates.yaml
  - opensearchismpolicies.yaml
  - opensearchsnapshotpolicies.yaml
  - opensearchindices.yaml
