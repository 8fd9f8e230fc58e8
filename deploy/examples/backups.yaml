# The pods wait for a claim named "backups" that every node can mount: ReadWriteMany, such as NFS.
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
    snapshotRepositories:
      - name: backups
        type: fs
        settings: { location: /mnt/backups/logs }
  backup:
    repository: backups
    schedule: '0 2 * * *'
    timeZone: Europe/Paris
    retention: { keep: 14 }
    verification: { indices: [orders] }
  nodePools:
    - component: nodes
      replicas: 3
      roles: [cluster_manager, data, ingest]
      resources:
        requests: { memory: 2Gi }
