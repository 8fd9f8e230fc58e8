# Generated from the zod schemas by `npm run generate`.
nameReference:
  - kind: Secret
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/imagePullSecrets/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/keystore/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/secret/secretName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/projected/sources/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/csi/nodePublishSecretRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/monitoring/monitoringUserSecret
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/env/valueFrom/secretKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/initContainers/env/valueFrom/secretKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/initContainers/envFrom/secretRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/sidecarContainers/env/valueFrom/secretKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/sidecarContainers/envFrom/secretRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/tls/transport/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/tls/transport/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/tls/http/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/tls/http/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/config/adminCredentialsSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/config/adminSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/config/securityConfigSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/login/oidc/clientSecretFrom/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/login/oidc/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/login/ldap/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/login/ldap/bindPasswordFrom/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/worker/imagePullSecrets/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/imagePullSecrets/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/secret/secretName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/projected/sources/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/csi/nodePublishSecretRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/env/valueFrom/secretKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/opensearchCredentialsSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/tls/secret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/tls/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/expose/api/ingress/tlsSecretName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/expose/dashboards/ingress/tlsSecretName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/remoteClusters/caSecret/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/allowRemoteClusters/caSecret/name
      - group: opensearch-operator.io
        kind: OpensearchUser
        path: spec/passwordFrom/name
      - group: opensearch-operator.io
        kind: OpensearchUser
        path: spec/connectionSecret/name
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/configMap/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/projected/sources/configMap/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/env/valueFrom/configMapKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/initContainers/env/valueFrom/configMapKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/initContainers/envFrom/configMapRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/sidecarContainers/env/valueFrom/configMapKeyRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/sidecarContainers/envFrom/configMapRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/configMap/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/projected/sources/configMap/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/env/valueFrom/configMapKeyRef/name
  - kind: PersistentVolumeClaim
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/additionalVolumes/persistentVolumeClaim/claimName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/additionalVolumes/persistentVolumeClaim/claimName
  - kind: ServiceAccount
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/general/serviceAccount
  - kind: StorageClass
    group: storage.k8s.io
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/persistence/pvc/storageClass
  - kind: PriorityClass
    group: scheduling.k8s.io
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/nodePools/priorityClassName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/security/config/updateJob/priorityClassName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/worker/priorityClassName
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/dashboards/priorityClassName
  - kind: OpenSearchCluster
    group: opensearch-operator.io
    version: v1
    fieldSpecs:
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/remoteClusters/clusterRef/name
      - group: opensearch-operator.io
        kind: OpenSearchCluster
        path: spec/allowRemoteClusters/name
      - group: opensearch-operator.io
        kind: OpenSearchOperation
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpenSearchSnapshot
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpenSearchRestore
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchActionGroup
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchTenant
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchRole
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchUser
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchUserRoleBinding
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchIngestPipeline
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchComponentTemplate
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchIndexTemplate
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpenSearchISMPolicy
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchSnapshotPolicy
        path: spec/opensearchCluster/name
      - group: opensearch-operator.io
        kind: OpensearchIndex
        path: spec/opensearchCluster/name
