# What docs/tutorial.md builds, with dedicated managers and six data nodes over three zones.
# Put in your own zones, StorageClass, Prometheus label and clients, and your network in place of 192.0.2.0/24.
apiVersion: opensearch-operator.io/v1
kind: OpenSearchCluster
metadata:
  name: logs
spec:
  general:
    version: 3.5.0
    additionalVolumes:
      - name: backups
        path: /mnt/backups
        persistentVolumeClaim: { claimName: backups }
    # docs/cloud-storage.md has repositories in S3, GCS and Azure, which need no volume.
    snapshotRepositories:
      - name: backups
        type: fs
        settings: { location: /mnt/backups/logs }
    # The exporter plugin must have a release for the version above: see docs/monitoring.md.
    monitoring:
      enable: true
      labels: { release: prometheus }
  backup:
    repository: backups
    schedule: '0 2 * * *'
    retention: { keep: 14 }
    verification: { indices: [orders] }
  # Leave this out if all clients run in Kubernetes. docs/expose.md has Ingresses and Gateways.
  expose:
    api:
      service:
        type: LoadBalancer
        loadBalancerSourceRanges: [192.0.2.0/24]
        externalTrafficPolicy: Local
  networkPolicy:
    enable: true
    clients:
      - podSelector: { matchLabels: { app: shop } }
      - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
      - ipBlock: { cidr: 192.0.2.0/24 }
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
---
# Every node mounts this claim. Its storage should outlive the Kubernetes cluster.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: backups }
spec:
  storageClassName: nfs
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 4Ti }
---
# The application's index, role and user.
apiVersion: opensearch-operator.io/v1
kind: OpensearchIndex
metadata: { name: orders }
spec:
  opensearchCluster: { name: logs }
  settings: { number_of_shards: 3, number_of_replicas: 1 }
  mappings:
    properties:
      total: { type: double }
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchRole
metadata: { name: shop }
spec:
  opensearchCluster: { name: logs }
  clusterPermissions: [cluster_composite_ops]
  indexPermissions:
    - indexPatterns: [orders]
      allowedActions: [crud]
---
apiVersion: opensearch-operator.io/v1
kind: OpensearchUser
metadata: { name: shop }
spec:
  opensearchCluster: { name: logs }
  connectionSecret: { name: shop-opensearch }
  opendistroSecurityRoles: [shop]
# A restore runs as soon as it is applied, so this one is a comment. It replaces the index with its latest good backup.
# ---
# apiVersion: opensearch-operator.io/v1
# kind: OpenSearchRestore
# metadata: { name: orders-back }
# spec:
#   opensearchCluster: { name: logs }
#   repository: backups
#   snapshot: _latest
#   indices: [orders]
#   replaceExisting: true
