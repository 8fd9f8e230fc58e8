# Each part of this file relies on something that the other operator does unasked.
apiVersion: opensearch.org/v1
kind: OpensearchUser
metadata:
  name: reader
spec:
  opensearchCluster: { name: shop }
  passwordFrom: { name: everything, key: reader }
  backendRoles: [readall]
  attributes:
---
apiVersion: v1
kind: Secret
metadata:
  name: everything
stringData:
  username: admin
  password: A-password-0f-the-admin
  reader: A-password-0f-one-who-reads
  roles.yml: 'watcher: { cluster_permissions: [cluster_monitor] }'
---
apiVersion: opensearch.org/v1
kind: OpenSearchCluster
metadata:
  name: shop
  annotations:
spec:
  security:
    config:
      adminCredentialsSecret: { name: everything }
      securityConfigSecret: { name: everything }
      adminSecret:
    tls:
      http: { generate: true }
      transport: { generate: true }
  general:
    serviceName: shop
    version: 2.19.1
    pluginsList:
    additionalConfig:
      cluster.routing.allocation.disk.threshold_enabled: 'false'
      node.attr.rack:
  dashboards:
  nodePools:
    - component: nodes
      replicas: 1
      diskSize: 1Gi
      roles: [cluster_manager, data]
      jvm:
      labels:
        team:
      resources:
        requests: { cpu: 50m, memory: 768Mi }
        limits:
      initContainers:
        - name: own
          image: busybox:latest
          imagePullPolicy: Never
          command: [sh, -c, 'mkdir -p /data/extra && chown 1234:1234 /data/extra']
          env:
          volumeMounts:
            - { name: data, mountPath: /data }
