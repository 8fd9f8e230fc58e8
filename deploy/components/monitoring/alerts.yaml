# Each rule aggregates the pod away, so that a change of leader does not restart its `for`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: opensearch-operator
  namespace: opensearch-operator
  labels:
    app.kubernetes.io/name: opensearch-operator
spec:
  groups:
    - name: opensearch-operator
      rules:
        - alert: OpenSearchOperatorDown
          expr: absent(opensearch_operator_leader == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica of the operator leads, so nothing is repaired, renewed, backed up or alerted on.
        - alert: OpenSearchOperatorPartNotRunning
          expr: min by (part) (opensearch_operator_part_running) == 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.part }} is not running. The ConfigMap opensearch-operator-status says why.'
        - alert: OpenSearchOperatorSlow
          expr: histogram_quantile(0.9, sum by (controller, le) (rate(opensearch_operator_queue_latency_seconds_bucket[5m]))) > 10
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Resources wait over 10 s for the {{ $labels.controller }} controller. Give it more CPU or concurrency.
        - alert: OpenSearchJobsFailing
          expr: sum by (operation) (increase(opensearch_operator_jobs_total{outcome="failed"}[30m])) > 5
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.operation }} Jobs keep failing. Read kubectl get opensearchclusters -A for the cluster.'
    - name: opensearch-clusters
      rules:
        - alert: OpenSearchClusterRed
          expr: max by (namespace, opensearch_cluster) (opensearch_operator_cluster_health{health="red"}) == 1
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has shards with no copy. Run a Diagnose operation.'
        - alert: OpenSearchClusterYellow
          expr: max by (namespace, opensearch_cluster) (opensearch_operator_cluster_health{health="yellow"}) == 1
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} lacks replicas. Run a Diagnose operation.'
        - alert: OpenSearchClusterHealthUnknown
          expr: >-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_health{health="unknown"}) == 1
            unless on (namespace, opensearch_cluster) opensearch_operator_cluster_phase{phase=~"Hibernating|Hibernated"}
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has no elected manager, or cannot be observed.'
        - alert: OpenSearchClusterStalled
          expr: max by (namespace, opensearch_cluster) (opensearch_operator_cluster_condition{condition="Stalled"}) == 1
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} needs a person. Its Stalled condition says why.'
        - alert: OpenSearchCertificateExpiring
          expr: min by (namespace, opensearch_cluster) (opensearch_operator_cluster_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: A certificate of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} expires within a week.
        - alert: OpenSearchBackupOld
          expr: >-
            min by (namespace, opensearch_cluster) (opensearch_operator_cluster_backup_age_seconds) > 50 * 3600
            and on (namespace, opensearch_cluster) opensearch_operator_cluster_backup_scheduled == 1
            unless on (namespace, opensearch_cluster) opensearch_operator_cluster_phase{phase="Hibernated"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The last good backup of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is over 50 hours old.
        - alert: OpenSearchBackupMissing
          expr: >-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_backup_scheduled) == 1
            unless on (namespace, opensearch_cluster) opensearch_operator_cluster_backup_age_seconds
            unless on (namespace, opensearch_cluster) opensearch_operator_cluster_phase{phase="Hibernated"}
          for: 26h
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has a backup schedule and no good backup.'
