apiVersion: v1
kind: Service
metadata:
  name: opensearch-operator-metrics
  namespace: opensearch-operator
  labels:
    app.kubernetes.io/name: opensearch-operator
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # Some policies refuse two Services that have the same selector.
  selector:
    app.kubernetes.io/name: opensearch-operator
    app.kubernetes.io/component: controller
  ports:
    - name: metrics
      port: 8081
      targetPort: health
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: opensearch-operator
  namespace: opensearch-operator
  labels:
    app.kubernetes.io/name: opensearch-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: opensearch-operator
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: 30s
      # Or the operator's namespace would replace each cluster's.
      honorLabels: true
      # A Prometheus with overrideHonorLabels does replace it, and keeps the cluster's under another name.
      metricRelabelings:
        - { action: replace, sourceLabels: [exported_namespace], regex: (.+), targetLabel: namespace }
        - { action: labeldrop, regex: exported_namespace }
