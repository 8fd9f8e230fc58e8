apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: opensearch-operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: opensearch-operator
