# The operator's own metrics, for the Prometheus Operator and Grafana's dashboard sidecar. See docs/metrics.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: opensearch-operator-dashboard
    namespace: opensearch-operator
    files:
      - opensearch-operator.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: '1'
