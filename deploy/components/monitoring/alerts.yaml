# docs/metrics.md lists the alerts, and says how to point each runbook_url at your copy of the manual.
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
            runbook_url: docs/troubleshooting.md#opensearchoperatordown
        - alert: OpenSearchOperatorSlow
          expr: histogram_quantile(0.9, sum by (controller, le) (rate(opensearch_operator_queue_latency_seconds_bucket[5m]))) > 10
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Resources wait over 10 s for the {{ $labels.controller }} controller. Give it more CPU or concurrency.
            runbook_url: docs/troubleshooting.md#opensearchoperatorslow
        - alert: OpenSearchJobsFailing
          expr: sum by (operation) (increase(opensearch_operator_jobs_total{outcome="failed"}[30m])) > 5
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.operation }} Jobs keep failing. Run kubectl opensearch status -A to find the cluster.'
            runbook_url: docs/troubleshooting.md#opensearchjobsfailing
    # Only the leader reports on clusters, and an alert begins again if its series is missing even once. So each
    # recording rule drops the pod's labels, and repeats its own last result while the leader changes. The rules rely
    # on their order in this one group. The offset exceeds a scrape's timeout, so that they all see the same scrapes.
    - name: opensearch-clusters
      rules:
        # A controller of the last 15 minutes is not reported now, or is not running again yet. Here, the namespace is
        # the operator's own, which tells installations apart.
        - record: opensearch_operator:leader_changing
          expr: |-
            group(
              max by (namespace, part) (max_over_time(opensearch_operator_part_running{part=~"controller.+"}[15m] offset 15s))
              unless
              max by (namespace, part) (opensearch_operator_part_running offset 15s)
                == max by (namespace, part) (max_over_time(opensearch_operator_part_running[15m] offset 15s))
            )
        - record: opensearch_operator:part_running
          expr: |-
            min by (namespace, part) (opensearch_operator_part_running offset 15s)
            or (opensearch_operator:part_running and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:health
          expr: |-
            (
              max by (namespace, opensearch_cluster, health) (opensearch_operator_cluster_health offset 15s)
              or on (namespace, opensearch_cluster) (opensearch_cluster:health and on () opensearch_operator:leader_changing)
            ) == 1
        - record: opensearch_cluster:phase
          expr: |-
            max by (namespace, opensearch_cluster, phase) (opensearch_operator_cluster_phase offset 15s)
            or on (namespace, opensearch_cluster) (opensearch_cluster:phase and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:condition
          expr: |-
            (
              max by (namespace, opensearch_cluster, condition) (opensearch_operator_cluster_condition offset 15s)
              or on (namespace, opensearch_cluster) (opensearch_cluster:condition and on () opensearch_operator:leader_changing)
            ) == 1
        - record: opensearch_cluster:read_only
          expr: |-
            max by (namespace, opensearch_cluster) (
              opensearch_operator_cluster_condition_reason{condition="WritesBlocked", reason="WritesBlocked"} offset 15s
            )
            or (opensearch_cluster:read_only and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:certificate_expiry_timestamp_seconds
          expr: |-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_certificate_expiry_timestamp_seconds offset 15s)
            or on (namespace, opensearch_cluster) (opensearch_cluster:certificate_expiry_timestamp_seconds and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:data_nodes
          expr: |-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_data_nodes offset 15s)
            or on (namespace, opensearch_cluster) (opensearch_cluster:data_nodes and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:backup_scheduled
          expr: |-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_backup_scheduled offset 15s)
            or on (namespace, opensearch_cluster) (opensearch_cluster:backup_scheduled and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:backup_age_seconds
          expr: |-
            max by (namespace, opensearch_cluster) (opensearch_operator_cluster_backup_age_seconds offset 15s)
            or on (namespace, opensearch_cluster) (opensearch_cluster:backup_age_seconds and on () opensearch_operator:leader_changing)
        - record: opensearch_cluster:resource_conditions
          expr: |-
            max by (namespace, opensearch_cluster, kind, condition) (
              sum without (reason) (opensearch_operator_resource_conditions{condition=~"Stalled|Failed"} offset 15s)
            )
            or (opensearch_cluster:resource_conditions and on () opensearch_operator:leader_changing)

        - alert: OpenSearchOperatorPartNotRunning
          expr: min by (part) (opensearch_operator:part_running) == 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.part }} is not running. Run kubectl opensearch operator to see why.'
            runbook_url: docs/troubleshooting.md#opensearchoperatorpartnotrunning
        - alert: OpenSearchClusterRed
          expr: max by (namespace, opensearch_cluster) (opensearch_cluster:health{health="red"})
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has shards with no copy. Run a Diagnose operation.'
            runbook_url: docs/troubleshooting.md#opensearchclusterred
        # A single data node has no place for a replica.
        - alert: OpenSearchClusterYellow
          expr: >-
            max by (namespace, opensearch_cluster) (opensearch_cluster:health{health="yellow"})
            unless on (namespace, opensearch_cluster) opensearch_cluster:data_nodes == 1
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} lacks replicas. Run a Diagnose operation.'
            runbook_url: docs/troubleshooting.md#opensearchclusteryellow
        - alert: OpenSearchClusterHealthUnknown
          expr: >-
            max by (namespace, opensearch_cluster) (opensearch_cluster:health{health="unknown"})
            unless on (namespace, opensearch_cluster) opensearch_cluster:phase{phase=~"Hibernating|Hibernated"}
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has no elected manager, or cannot be observed.'
            runbook_url: docs/troubleshooting.md#opensearchclusterhealthunknown
        # A block that somebody set on one index has another reason, and raises only OpenSearchWritesBlocked.
        - alert: OpenSearchClusterReadOnly
          expr: opensearch_cluster:read_only == 1
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} refuses every write, or those to indices on a full disk.'
            runbook_url: docs/troubleshooting.md#opensearchclusterreadonly
        - alert: OpenSearchClusterStalled
          expr: max by (namespace, opensearch_cluster) (opensearch_cluster:condition{condition="Stalled"})
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} needs a person. Its Stalled condition says why.'
            # As a label, a new reason would make a new alert.
            reason: >-
              {{ with printf "opensearch_operator_cluster_condition_reason{namespace=%q,opensearch_cluster=%q,condition='Stalled'} == 1"
              $labels.namespace $labels.opensearch_cluster | query }}{{ . | first | label "reason" }}{{ end }}
            runbook_url: docs/troubleshooting.md#opensearchclusterstalled
        # A request that has failed is Stalled too, but it has ended.
        - alert: OpenSearchResourcesStalled
          expr: |-
            sum without (condition) (
              opensearch_cluster:resource_conditions{condition="Stalled"}
              unless ignoring (condition) (
                opensearch_cluster:resource_conditions{condition="Stalled"}
                == ignoring (condition) opensearch_cluster:resource_conditions{condition="Failed"}
              )
            )
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: An {{ $labels.kind }} in the namespace {{ $labels.namespace }} needs a person. Its Stalled condition says why.
            runbook_url: docs/troubleshooting.md#opensearchresourcesstalled
        - alert: OpenSearchCertificateExpiring
          expr: |-
            group by (namespace, opensearch_cluster) (
              opensearch_cluster:condition{condition="CertificateExpiring"}
              or opensearch_cluster:certificate_expiry_timestamp_seconds - time() < 7 * 86400
            )
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: A certificate of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} expires soon.
            runbook_url: docs/troubleshooting.md#opensearchcertificateexpiring
        - alert: OpenSearchBackupOld
          expr: >-
            opensearch_cluster:backup_age_seconds > 50 * 3600
            and on (namespace, opensearch_cluster) opensearch_cluster:backup_scheduled == 1
            unless on (namespace, opensearch_cluster) opensearch_cluster:phase{phase="Hibernated"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The last good backup of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is over 50 hours old.
            runbook_url: docs/troubleshooting.md#opensearchbackupold
        - alert: OpenSearchBackupMissing
          expr: >-
            opensearch_cluster:backup_scheduled == 1
            unless on (namespace, opensearch_cluster) opensearch_cluster:backup_age_seconds
            unless on (namespace, opensearch_cluster) opensearch_cluster:phase{phase="Hibernated"}
          for: 26h
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has a backup schedule and no good backup.'
            runbook_url: docs/troubleshooting.md#opensearchbackupmissing
        - alert: OpenSearchStandbyLagging
          expr: opensearch_cluster:condition{condition="StandbyLagging"}
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: The data of the standby {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is older than its maxLag allows.
            runbook_url: docs/troubleshooting.md#opensearchstandbylagging

        # One alert for each standing check. The condition's message names the cause and the remedy.
        - alert: OpenSearchWritesBlocked
          expr: opensearch_cluster:condition{condition="WritesBlocked"}
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} refuses writes, because of a block on the cluster or an index.'
            runbook_url: docs/troubleshooting.md#opensearchwritesblocked
        - alert: OpenSearchDiskPressure
          expr: opensearch_cluster:condition{condition="DiskPressure"}
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: A disk of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is nearly full. Raise diskSize or add nodes.
            runbook_url: docs/troubleshooting.md#opensearchdiskpressure
        - alert: OpenSearchAllocationDisabled
          expr: opensearch_cluster:condition{condition="AllocationDisabled"}
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} does not replace lost shard copies, because allocation is limited.'
            runbook_url: docs/troubleshooting.md#opensearchallocationdisabled
        - alert: OpenSearchRequestsRejected
          expr: opensearch_cluster:condition{condition="RequestsRejected"}
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} rejects writes or searches, because its queues are full.'
            runbook_url: docs/troubleshooting.md#opensearchrequestsrejected
        - alert: OpenSearchBreakersTripped
          expr: opensearch_cluster:condition{condition="BreakersTripped"}
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} refuses requests, because they would need too much memory.'
            runbook_url: docs/troubleshooting.md#opensearchbreakerstripped
        - alert: OpenSearchHeapPressure
          expr: opensearch_cluster:condition{condition="HeapPressure"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The heap of a node of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} stays nearly full.
            runbook_url: docs/troubleshooting.md#opensearchheappressure
        - alert: OpenSearchShardLimitNear
          expr: opensearch_cluster:condition{condition="ShardLimitNear"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is near its limit of shards, at which no index can be created.'
            runbook_url: docs/troubleshooting.md#opensearchshardlimitnear
        - alert: OpenSearchDiskFilling
          expr: opensearch_cluster:condition{condition="DiskFilling"}
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: A disk of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} will reach its watermark within days.
            runbook_url: docs/troubleshooting.md#opensearchdiskfilling
        - alert: OpenSearchBackupFailing
          expr: opensearch_cluster:condition{condition="BackupFailing"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The last scheduled backup of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} failed, or one is overdue.
            runbook_url: docs/troubleshooting.md#opensearchbackupfailing
        - alert: OpenSearchBackupCollapsed
          expr: opensearch_cluster:condition{condition="BackupCollapsed"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: New backups of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} lack data that an earlier one holds.
            runbook_url: docs/troubleshooting.md#opensearchbackupcollapsed
        - alert: OpenSearchRepositoryUndeclared
          expr: opensearch_cluster:condition{condition="RepositoryUndeclared"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} backs up to a repository that its spec does not declare.'
            runbook_url: docs/troubleshooting.md#opensearchrepositoryundeclared
        # This fires at once, because clients have only caOverlap to prepare for a requested rotation.
        - alert: OpenSearchCaChanging
          expr: opensearch_cluster:condition{condition="CaChanging"}
          labels: { severity: warning }
          annotations:
            summary: The CA of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is changing, and its clients must trust the new one.
            runbook_url: docs/troubleshooting.md#opensearchcachanging
        - alert: OpenSearchLoginFailing
          expr: opensearch_cluster:condition{condition="LoginFailing"}
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: A login provider of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is unreachable or set up wrongly.
            runbook_url: docs/troubleshooting.md#opensearchloginfailing
        - alert: OpenSearchIndicesWithoutReplicas
          expr: opensearch_cluster:condition{condition="IndicesWithoutReplicas"}
          for: 1h
          labels: { severity: info }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has indices that would not survive the loss of one volume.'
            runbook_url: docs/troubleshooting.md#opensearchindiceswithoutreplicas
        - alert: OpenSearchShardsTooLarge
          expr: opensearch_cluster:condition{condition="ShardsTooLarge"}
          for: 1h
          labels: { severity: info }
          annotations:
            summary: '{{ $labels.namespace }}/{{ $labels.opensearch_cluster }} has shards that are too large to move or recover quickly.'
            runbook_url: docs/troubleshooting.md#opensearchshardstoolarge
        - alert: OpenSearchHotNode
          expr: opensearch_cluster:condition{condition="HotNode"}
          for: 1h
          labels: { severity: info }
          annotations:
            summary: One node of {{ $labels.namespace }}/{{ $labels.opensearch_cluster }} is far busier than the rest of its pool.
            runbook_url: docs/troubleshooting.md#opensearchhotnode
