# The operator alone. `kubectl delete -k deploy/operator` leaves the CRDs and the clusters running.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: opensearch-operator
resources:
  - account.yaml
  - clusters-role.yaml
  - nodes-role.yaml
  - api.yaml
  - deployment.yaml
  - budget.yaml
# The ConfigMap's name ends in a hash of its content, so a change restarts the controller.
configMapGenerator:
  - name: opensearch-operator-config
    files:
      - config.yaml
configurations:
  - image-fields.yaml
