# Dashboards over HTTPS, metrics for Prometheus, and NetworkPolicies that let in the namespace, Prometheus and an ingress.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: logs
spec:
  general:
    version: 3.5.0
    monitoring:
      enable: true
      labels: { release: prometheus }
  dashboards:
    enable: true
    tls: { enable: true }
  networkPolicy:
    enable: true
    clients:
      - podSelector: {}
      - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
    dashboardsClients:
      - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress } }
  nodePools:
    - component: nodes
      replicas: 3
      roles: [cluster_manager, data]
