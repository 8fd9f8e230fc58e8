# Dedicated managers and six data nodes over three zones. Put your own zones in forcedZones.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: logs
spec:
  general:
    version: 3.5.0
  # Neither this resource nor any index or data stream is deleted with its manifest.
  deletionProtection: true
  # Nor is any user, role, template or pipeline. docs/objects.md says how to delete one on purpose.
  objectDeletionPolicy: Retain
  zoneAwareness:
    forcedZones: [zone-a, zone-b, zone-c]
  updateStrategy:
    maxUnavailable: 2
    maintenanceWindow:
      schedule: 0 2 * * SAT
      duration: 4h
      timeZone: Europe/Paris
  clusterSettings:
    indices.recovery.max_bytes_per_sec: 200mb
  nodePools:
    - component: managers
      replicas: 3
      roles: [cluster_manager]
      diskSize: 10Gi
      resources:
        requests: { cpu: 1, memory: 4Gi }
        limits: { memory: 4Gi }
    - component: data
      replicas: 6
      roles: [data, ingest]
      diskSize: 500Gi
      resources:
        requests: { cpu: 4, memory: 16Gi }
        limits: { memory: 16Gi }
