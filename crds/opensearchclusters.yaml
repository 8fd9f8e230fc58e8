# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchclusters.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpenSearchCluster
    plural: opensearchclusters
    singular: opensearchcluster
    categories:
      - opensearch
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Health
          type: string
          jsonPath: .status.health
        - name: Nodes
          type: string
          jsonPath: .status.readyNodes
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Operation
          type: string
          jsonPath: .status.operation
        - name: URL
          type: string
          jsonPath: .status.url
          priority: 1
        - name: Backup
          type: date
          jsonPath: .status.backup.lastGoodAt
          priority: 1
        - name: Verified
          type: date
          jsonPath: .status.backup.lastVerifiedAt
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: An OpenSearch cluster, on which every operation runs as a Job.
          required:
            - spec
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 39
              message: metadata.name may have at most 39 characters, because Jobs are named after it
            - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              message: metadata.name must begin with a letter and hold no dot, because Services are named after it
            - rule: self.spec.nodePools.all(pool, size(self.metadata.name) + size(pool.component) < 52)
              message: <metadata.name>-<component> names a StatefulSet and may have at most 52 characters
              fieldPath: .spec.nodePools
            - rule: "self.spec.nodePools.all(pool, size((has(self.spec.general.serviceName) ? self.spec.general.serviceName : self.metadata.name)) + size(pool.component) < 63)"
              message: <serviceName>-<component> names a Service and may have at most 63 characters
              fieldPath: .spec.general.serviceName
            - rule: "(has(self.spec.general.serviceName) ? self.spec.general.serviceName : self.metadata.name) != self.metadata.name + '-discovery'"
              message: <metadata.name>-discovery is the name of the discovery Service
              fieldPath: .spec.general.serviceName
            - rule: "!self.spec.nodePools.exists(pool, pool.component.matches('(^|-)discovery$'))"
              message: a component cannot end in the word discovery, which names the discovery Service
              fieldPath: .spec.nodePools
            - rule: "(has(self.spec.general.serviceName) ? self.spec.general.serviceName : self.metadata.name) == (has(oldSelf.spec.general.serviceName) ? oldSelf.spec.general.serviceName : oldSelf.metadata.name)"
              message: "cannot change: StatefulSets and certificates are bound to it"
              fieldPath: .spec.general.serviceName
            - rule: "!has(self.spec.restoreFrom) || has(oldSelf.spec.restoreFrom)"
              message: "is only for a new cluster: to restore into this one, create an OpenSearchRestore"
              fieldPath: .spec.restoreFrom
            - rule: "!has(self.spec.restoreFrom) || has(self.spec.general.snapshotRepositories) && self.spec.general.snapshotRepositories.exists(one, one.name == self.spec.restoreFrom.repository)"
              message: must be among general.snapshotRepositories
              fieldPath: .spec.restoreFrom.repository
            - rule: "!has(self.spec.standby) || has(self.spec.general.snapshotRepositories) && self.spec.general.snapshotRepositories.exists(one, one.name == self.spec.standby.repository)"
              message: must be among general.snapshotRepositories
              fieldPath: .spec.standby.repository
            - rule: "!has(self.spec.standby) || !has(self.spec.backup) || self.spec.backup.repository != self.spec.standby.repository"
              message: "cannot be standby.repository: a standby never writes to the other cluster's repository"
              fieldPath: .spec.backup.repository
            - rule: "!has(self.spec.standby) || !has(self.spec.restoreFrom)"
              message: cannot be combined with standby, which restores the first snapshot too
              fieldPath: .spec.restoreFrom
            - rule: has(self.spec.standby) || !has(oldSelf.spec.standby) || !has(oldSelf.status) || !has(oldSelf.status.standby) || !has(oldSelf.status.standby.snapshot) || has(oldSelf.status.standby.promotedAt)
              message: "can be removed only after the cluster has been promoted: run kubectl opensearch promote"
              fieldPath: .spec.standby
            - rule: "!self.spec.?dashboards.?enable.orValue(false) || !self.spec.nodePools.exists(pool, pool.component == 'dashboards')"
              message: a component cannot be named dashboards while Dashboards has the Service of that name
              fieldPath: .spec.nodePools
            - rule: "!self.spec.?dashboards.?enable.orValue(false) || size(self.spec.general.?serviceName.orValue('')) <= 52"
              message: <serviceName>-dashboards names a Service and may have at most 63 characters
              fieldPath: .spec.general.serviceName
            - rule: "!self.spec.?dashboards.?enable.orValue(false) || !self.spec.security.?login.?oidc.hasValue() || self.spec.security.?login.?oidc.?clientSecretFrom.hasValue()"
              message: is needed while Dashboards is enabled
              fieldPath: .spec.security.login.oidc.clientSecretFrom
            - rule: "!self.spec.?dashboards.?enable.orValue(false) || !self.spec.security.?login.?oidc.hasValue() || self.spec.security.?login.?oidc.?dashboardsUrl.hasValue() || self.spec.?expose.?dashboards.?hosts.hasValue() && (self.spec.?expose.?dashboards.?ingress.hasValue() || self.spec.?expose.?dashboards.?route.hasValue() || self.spec.?expose.?dashboards.?service.?type.orValue('') != 'NodePort')"
              message: is needed while Dashboards is enabled, unless expose.dashboards has hosts, and more than a node port
              fieldPath: .spec.security.login.oidc.dashboardsUrl
            - rule: "!self.spec.?dashboards.?enable.orValue(false) || self.spec.security.?login.?passwordLogin.orValue(true)"
              message: "cannot be false while Dashboards is enabled, because its own account logs in with a password: to hide only its form, set opensearch_security.auth.type to openid in dashboards.additionalConfig"
              fieldPath: .spec.security.login.passwordLogin
            - rule: "!self.spec.general.?monitoring.?enable.orValue(false) || self.spec.security.?login.?passwordLogin.orValue(true)"
              message: cannot be false while monitoring is enabled, because its own account logs in with a password
              fieldPath: .spec.security.login.passwordLogin
            - rule: "!self.spec.general.?grpc.?enable.orValue(false) || !self.spec.general.version.matches('^(2|3[.][0-1])[.]')"
              message: needs OpenSearch 3.2.0 or later
              fieldPath: .spec.general.grpc
            - rule: "!self.spec.general.?grpc.?enable.orValue(false) || !self.spec.general.version.matches('^(2|3[.][0-4])[.]') || ((self.spec.security.?enabled.orValue(true) == false) || (self.spec.security.?tls.?http.?enabled.orValue(true) == false))"
              message: needs OpenSearch 3.5.0 or later beside security, because earlier versions authenticate no gRPC call
              fieldPath: .spec.general.grpc
            - rule: "!self.spec.general.?grpc.?enable.orValue(false) || [!has(self.spec.general.grpc.port) ? 9400 : type(self.spec.general.grpc.port) == int ? int(self.spec.general.grpc.port) : int(self.spec.general.grpc.port.split('-')[0])].all(port, port >= 1024 && port <= 65535 && port != 9300 && port != self.spec.general.httpPort)"
              message: must be from 1024 to 65535, and neither the HTTP nor the transport port
              fieldPath: .spec.general.grpc.port
            - rule: "!self.spec.?networkPolicy.?enable.orValue(false) || !self.spec.general.?hostNetwork.orValue(false)"
              message: "cannot select pods on the host's network: unset general.hostNetwork"
              fieldPath: .spec.networkPolicy
            - rule: "!(self.spec.?expose.?api.hasValue() || self.spec.?expose.?dashboards.hasValue()) || !((self.spec.security.?enabled.orValue(true) == false) || (self.spec.security.?tls.?http.?enabled.orValue(true) == false)) || self.spec.?expose.?allowInsecure.orValue(false)"
              message: "this cluster has no security, so whoever reaches it can read and delete all its data: set expose.allowInsecure if you mean that"
              fieldPath: .spec.expose
            - rule: self.spec.?expose.?dashboards.?service.?type.orValue('ClusterIP') == 'ClusterIP' || self.spec.?dashboards.?tls.?enable.orValue(false) || self.spec.?expose.?allowInsecure.orValue(false)
              message: "passwords would travel in plain text: set dashboards.tls.enable, or expose.allowInsecure if you mean that"
              fieldPath: .spec.expose.dashboards.service.type
            - rule: "!self.spec.?expose.?dashboards.hasValue() || self.spec.?dashboards.?enable.orValue(false)"
              message: needs dashboards.enable
              fieldPath: .spec.expose.dashboards
            - rule: "!self.spec.?expose.?api.hasValue() || (has(self.spec.general.serviceName) ? [self.metadata.name + '-external'].all(name, self.spec.general.serviceName != name && !self.spec.nodePools.exists(pool, self.spec.general.serviceName + '-' + pool.component == name)) : !self.spec.nodePools.exists(pool, pool.component == 'external'))"
              message: needs the name <metadata.name>-external, which the Service of the cluster or of a pool has
              fieldPath: .spec.expose.api
            - rule: "!self.spec.?expose.?dashboards.hasValue() || (has(self.spec.general.serviceName) ? [self.metadata.name + '-dashboards-external'].all(name, self.spec.general.serviceName != name && !self.spec.nodePools.exists(pool, self.spec.general.serviceName + '-' + pool.component == name)) : !self.spec.nodePools.exists(pool, pool.component == 'dashboards-external'))"
              message: needs the name <metadata.name>-dashboards-external, which the Service of the cluster or of a pool has
              fieldPath: .spec.expose.dashboards
            - rule: "!self.spec.?expose.?api.hasValue() || !self.spec.?networkPolicy.?enable.orValue(false) || has(self.spec.networkPolicy.clients)"
              message: must name the proxy or the networks that use spec.expose.api, because the default admits only this namespace
              fieldPath: .spec.networkPolicy.clients
            - rule: "!self.spec.?expose.?dashboards.hasValue() || !self.spec.?networkPolicy.?enable.orValue(false) || has(self.spec.networkPolicy.dashboardsClients)"
              message: must name the proxy or the networks that use spec.expose.dashboards, because the default admits only this namespace
              fieldPath: .spec.networkPolicy.dashboardsClients
            - rule: "!has(self.spec.remoteClusters) || size(self.spec.remoteClusters) == 0 || !((self.spec.security.?enabled.orValue(true) == false) || (self.spec.security.?tls.?http.?enabled.orValue(true) == false))"
              message: needs security, without which a cluster cannot tell who connects
              fieldPath: .spec.remoteClusters
            - rule: "!has(self.spec.allowRemoteClusters) || size(self.spec.allowRemoteClusters) == 0 || !((self.spec.security.?enabled.orValue(true) == false) || (self.spec.security.?tls.?http.?enabled.orValue(true) == false))"
              message: needs security, without which a cluster cannot tell who connects
              fieldPath: .spec.allowRemoteClusters
            - rule: "!has(self.spec.remoteClusters) || !self.spec.remoteClusters.exists(one, has(one.clusterRef) && one.clusterRef.name == self.metadata.name)"
              message: cannot name a cluster that has the name of this one, because the security plugin tells clusters apart by name
              fieldPath: .spec.remoteClusters
            - rule: "!has(self.spec.allowRemoteClusters) || !self.spec.allowRemoteClusters.exists(one, one.name == self.metadata.name)"
              message: cannot name a cluster that has the name of this one, because the security plugin tells clusters apart by name
              fieldPath: .spec.allowRemoteClusters
          properties:
            metadata:
              type: object
            spec:
              description: What is asked for.
              type: object
              required:
                - general
                - nodePools
              properties:
                general:
                  type: object
                  required:
                    - version
                  description: What all nodes share.
                  properties:
                    version:
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}$')
                          message: must be an exact version, such as 3.5.0
                        - rule: "!self.matches('^([01]|2[.]([0-9]|1[0-8]))[.]')"
                          message: must be 2.19.0 or later
                      description: The exact version of OpenSearch, 2.19.0 or later.
                    image:
                      description: The whole image name, in place of the official one. It must hold that version.
                      type: string
                    defaultRepo:
                      description: "A mirror of the official image: <defaultRepo>/opensearch:<version>."
                      type: string
                    imagePullPolicy:
                      description: When to pull the image.
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                        - Never
                    imagePullSecrets:
                      description: Secrets for pulling the image.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Secret.
                    serviceName:
                      description: "The client Service. Default: the cluster's name. It cannot change."
                      type: string
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                    httpPort:
                      default: 9200
                      description: The port of the REST API. It cannot change.
                      type: integer
                      minimum: 1024
                      maximum: 65535
                      x-kubernetes-validations:
                        - rule: self != 9300
                          message: 9300 is the transport port
                        - rule: self == oldSelf
                          message: "cannot change: clients and workers reach every node on one port"
                    annotations:
                      description: Annotations for the Services.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    operatorClusterURL:
                      description: A host or host:port that workers use in place of the Services.
                      type: string
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?)?$
                    additionalConfig:
                      description: Settings for opensearch.yml of every node.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        cluster.name:
                          description: "Cannot be set here: it is metadata.name."
                          enum:
                            - "none: it is metadata.name"
                          x-kubernetes-preserve-unknown-fields: true
                        node.name:
                          description: "Cannot be set here: it is the pod's name."
                          enum:
                            - "none: it is the pod's name"
                          x-kubernetes-preserve-unknown-fields: true
                        node.roles:
                          description: "Cannot be set here: use the pool's roles."
                          enum:
                            - "none: use the pool's roles"
                          x-kubernetes-preserve-unknown-fields: true
                        node.master:
                          description: "Cannot be set here: use the pool's roles."
                          enum:
                            - "none: use the pool's roles"
                          x-kubernetes-preserve-unknown-fields: true
                        node.data:
                          description: "Cannot be set here: use the pool's roles."
                          enum:
                            - "none: use the pool's roles"
                          x-kubernetes-preserve-unknown-fields: true
                        node.ingest:
                          description: "Cannot be set here: use the pool's roles."
                          enum:
                            - "none: use the pool's roles"
                          x-kubernetes-preserve-unknown-fields: true
                        node.attr.pod_uid:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        discovery.type:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        discovery.seed_hosts:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        discovery.seed_providers:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        cluster.initial_cluster_manager_nodes:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        cluster.initial_master_nodes:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        network.publish_host:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        transport.publish_host:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        transport.port:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        http.port:
                          description: "Cannot be set here: use general.httpPort."
                          enum:
                            - "none: use general.httpPort"
                          x-kubernetes-preserve-unknown-fields: true
                        path.data:
                          description: "Cannot be set here: use the pool's persistence."
                          enum:
                            - "none: use the pool's persistence"
                          x-kubernetes-preserve-unknown-fields: true
                        plugins.security.disabled:
                          description: "Cannot be set here: use spec.security."
                          enum:
                            - "none: use spec.security"
                          x-kubernetes-preserve-unknown-fields: true
                    pluginsList:
                      description: "Plugins to install at each start of a pod: names, Maven coordinates or URLs."
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        pattern: ^[^-\s]\S*$
                    keystore:
                      description: Secrets to load into the keystore of every node.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - secret
                        properties:
                          secret:
                            type: object
                            required:
                              - name
                            description: A Secret of secure settings.
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The name of the Secret.
                          keyMappings:
                            description: From keys of the Secret to names of settings. When given, only these keys are loaded.
                            type: object
                            additionalProperties:
                              pattern: ^[-A-Za-z0-9_.]+$
                              x-kubernetes-preserve-unknown-fields: true
                    additionalVolumes:
                      description: Extra volumes for every node.
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - path
                        x-kubernetes-validations:
                          - rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) + (has(self.projected) ? 1 : 0) + (has(self.emptyDir) ? 1 : 0) + (has(self.persistentVolumeClaim) ? 1 : 0) + (has(self.csi) ? 1 : 0) + (has(self.nfs) ? 1 : 0) + (has(self.hostPath) ? 1 : 0) == 1"
                            message: set exactly one of configMap, secret, projected, emptyDir, persistentVolumeClaim, csi, nfs, hostPath
                          - rule: (oldSelf.hasValue() && oldSelf.value().path == self.path) || !self.path.matches('^/usr/share/opensearch/config(/opensearch[.]yml)?/*$')
                            message: "would hide the operator's settings: put settings in additionalConfig, and mount other files or folders below config/"
                            fieldPath: .path
                            optionalOldSelf: true
                          - rule: self.name != 'data' && !self.name.startsWith('operator-')
                            message: data, and names that begin with operator-, are the operator's own volumes
                            fieldPath: .name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The name of the volume.
                          path:
                            type: string
                            maxLength: 1024
                            pattern: ^\/.+$
                            description: Where the container sees it.
                          subPath:
                            description: Mount only this part of the volume.
                            x-kubernetes-preserve-unknown-fields: true
                          restartPods:
                            description: Start a rolling restart when its Secret or ConfigMap changes.
                            type: boolean
                          configMap:
                            description: As the configMap volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          secret:
                            description: As the secret volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          projected:
                            description: As the projected volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          emptyDir:
                            description: As the emptyDir volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          persistentVolumeClaim:
                            description: As the persistentVolumeClaim volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          csi:
                            description: As the csi volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nfs:
                            description: As the nfs volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          hostPath:
                            description: As the hostPath volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    drainDataNodes:
                      description: Before each restart, move off the node every shard that another can take.
                      type: boolean
                    command:
                      description: A shell command that starts the node, in place of the image's entry point.
                      type: string
                    opensearchHome:
                      description: "Where the image holds OpenSearch. Default: /usr/share/opensearch."
                      type: string
                      maxLength: 1024
                      pattern: ^\/.+$
                    serviceAccount:
                      description: The ServiceAccount of node pods. Its token is not mounted.
                      x-kubernetes-preserve-unknown-fields: true
                    podSecurityContext:
                      description: Fields to override in node pods.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    securityContext:
                      description: Fields to override in their containers.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    hostAliases:
                      description: Entries for /etc/hosts, as in a pod.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    hostNetwork:
                      description: Run nodes in the host's network, one on each Kubernetes node.
                      type: boolean
                    setVMMaxMapCount:
                      description: "Accepted and ignored: no container is privileged. Where the limit is low, nodes run without mmap."
                      type: boolean
                    vendor:
                      description: "Accepted and ignored: the vendor is always OpenSearch."
                      type: string
                    grpc:
                      description: The gRPC API.
                      type: object
                      properties:
                        enable:
                          description: Serve gRPC. It needs OpenSearch 3.5, or 3.2 with security off.
                          type: boolean
                        port:
                          description: "A port, or a range of which the Services expose the first. Default: 9400."
                          pattern: ^[1-9][0-9]{3,4}(-[1-9][0-9]{3,4})?$
                          maxLength: 11
                          minimum: 1024
                          maximum: 65535
                          x-kubernetes-int-or-string: true
                        host:
                          description: Addresses to bind and to publish.
                          maxItems: 16
                          type: array
                          items:
                            type: string
                            minLength: 1
                        bindHost:
                          description: Addresses to bind.
                          maxItems: 16
                          type: array
                          items:
                            type: string
                            minLength: 1
                        publishHost:
                          description: Addresses to publish.
                          maxItems: 16
                          type: array
                          items:
                            type: string
                            minLength: 1
                        publishPort:
                          description: The port to publish.
                          type: integer
                          minimum: -1
                          maximum: 65535
                        nettyWorkerCount:
                          description: Threads that serve connections.
                          type: integer
                          minimum: 1
                        nettyExecutorCount:
                          description: Threads that serve calls.
                          type: integer
                          minimum: 1
                        maxConcurrentConnectionCalls:
                          description: Calls at once on one connection.
                          type: integer
                          minimum: 1
                        maxConnectionAge:
                          description: How long a connection may last, such as 30s.
                          type: string
                          pattern: ^[0-9]+(ms|s|m|h|d)$
                        maxConnectionIdle:
                          description: How long a connection may idle, such as 30s.
                          type: string
                          pattern: ^[0-9]+(ms|s|m|h|d)$
                        keepaliveTimeout:
                          description: How long to wait for the answer to a ping, such as 30s.
                          type: string
                          pattern: ^[0-9]+(ms|s|m|h|d)$
                        maxMsgSize:
                          description: The largest request, such as 10mb. A bare number counts bytes.
                          pattern: ^[0-9]+(b|kb|mb|gb|B|KB|MB|GB)?$
                          minimum: 1
                          x-kubernetes-int-or-string: true
                    monitoring:
                      description: Metrics for Prometheus.
                      type: object
                      properties:
                        enable:
                          description: Install the exporter plugin, which restarts nodes, and a ServiceMonitor.
                          type: boolean
                        pluginUrl:
                          description: "Where to get the plugin, or its name if the image has it. Default: the release for general.version."
                          type: string
                          pattern: ^([^-\s]\S*)?$
                        monitoringUserSecret:
                          description: "A Secret with the username and password of Prometheus. Default: a generated user that reads metrics."
                          type: string
                          maxLength: 253
                          pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        scrapeInterval:
                          description: "Such as 30s. Default: Prometheus's own."
                          type: string
                          pattern: ^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$
                        labels:
                          description: Extra labels for the ServiceMonitor, by which a Prometheus selects it.
                          type: object
                          additionalProperties:
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            maxLength: 63
                            x-kubernetes-preserve-unknown-fields: true
                        relabelings:
                          description: Relabelling of targets, as in a ServiceMonitor.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        metricRelabelings:
                          description: Relabelling of samples, as in a ServiceMonitor.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        tlsConfig:
                          description: How Prometheus verifies the nodes. By default it does, against the cluster's CA.
                          type: object
                          properties:
                            serverName:
                              description: "The name to expect in the certificate. Default: one that it has."
                              type: string
                            insecureSkipVerify:
                              description: Accept any certificate.
                              type: boolean
                    snapshotRepositories:
                      description: Snapshot repositories to register and verify.
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - type
                        properties:
                          name:
                            type: string
                            maxLength: 128
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                            description: The name of the repository.
                          type:
                            type: string
                            minLength: 1
                            maxLength: 64
                            description: "fs, or the type of a plugin: s3, gcs, azure."
                          settings:
                            description: The type's settings, such as location or bucket.
                            default: {}
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              access_key:
                                description: "Cannot be set here: credentials belong in general.keystore."
                                enum:
                                  - "none: credentials belong in general.keystore"
                                x-kubernetes-preserve-unknown-fields: true
                              secret_key:
                                description: "Cannot be set here: credentials belong in general.keystore."
                                enum:
                                  - "none: credentials belong in general.keystore"
                                x-kubernetes-preserve-unknown-fields: true
                              managed_by:
                                description: "Cannot be set here: the operator sets it."
                                enum:
                                  - "none: the operator sets it"
                                x-kubernetes-preserve-unknown-fields: true
                          takeOverFrom:
                            description: The UUID of a cluster that has stopped writing to this location for good. This one replaces it.
                            type: string
                            maxLength: 64
                nodePools:
                  minItems: 1
                  maxItems: 32
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - component
                  x-kubernetes-validations:
                    - rule: self.exists(pool, pool.replicas > 0 && pool.roles.exists(role, role in ['cluster_manager', 'master']))
                      message: one pool needs the role cluster_manager and at least one replica
                  description: Groups of identical nodes. Each is one StatefulSet.
                  items:
                    type: object
                    required:
                      - component
                      - replicas
                      - roles
                    x-kubernetes-validations:
                      - rule: "!has(self.autoscaling) || 'data' in self.roles"
                        message: needs the role data
                        fieldPath: .autoscaling
                      - rule: self.?persistence.?pvc.?name.hasValue() == oldSelf.?persistence.?pvc.?name.hasValue()
                        message: "cannot change: the pool's nodes would start on new, empty claims. Before an adoption has begun, delete the resource and apply it again"
                        fieldPath: .persistence.pvc.name
                    properties:
                      component:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        description: The pool's name. Its StatefulSet is <cluster>-<component>.
                      replicas:
                        type: integer
                        minimum: 0
                        maximum: 200
                        description: The number of nodes. With autoscaling, the number that a new pool starts with.
                      roles:
                        description: Node roles. An empty list makes coordinating-only nodes; master means cluster_manager.
                        maxItems: 16
                        type: array
                        items:
                          type: string
                          enum:
                            - cluster_manager
                            - master
                            - data
                            - ingest
                            - ml
                            - remote_cluster_client
                            - search
                            - transform
                            - warm
                      resources:
                        description: CPU and memory of each node.
                        type: object
                        properties:
                          requests:
                            description: What the scheduler reserves.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              cpu:
                                description: Cores, such as 2 or 500m.
                                pattern: ^[0-9]*\.?[0-9]+m?$
                                x-kubernetes-preserve-unknown-fields: true
                              memory:
                                description: Memory, such as 4Gi.
                                pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                                x-kubernetes-int-or-string: true
                          limits:
                            description: What the container may not exceed.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              cpu:
                                description: Cores, such as 2 or 500m.
                                pattern: ^[0-9]*\.?[0-9]+m?$
                                x-kubernetes-preserve-unknown-fields: true
                              memory:
                                description: Memory, such as 4Gi.
                                pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                                x-kubernetes-int-or-string: true
                          claims:
                            description: Dynamic resource claims, as in a container.
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                      jvm:
                        description: JVM options. Unless you give -Xms or -Xmx, the heap is half the memory request, or else of the limit, or else 512m.
                        type: string
                      diskSize:
                        description: The size of each claim, above zero. A bare number below 1048576 counts GiB.
                        default: 30Gi
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]+)?|0+\.0*[1-9][0-9]*)([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                        maxLength: 32
                        minimum: 1
                        x-kubernetes-int-or-string: true
                      autoscaling:
                        description: Let the load decide the size of this data pool.
                        type: object
                        required:
                          - minReplicas
                          - maxReplicas
                        x-kubernetes-validations:
                          - rule: self.minReplicas <= self.maxReplicas
                            message: cannot be above maxReplicas
                            fieldPath: .minReplicas
                          - rule: has(self.diskPercent) || has(self.cpuPercent) || has(self.shardsPerNode)
                            message: set at least one of diskPercent, cpuPercent, shardsPerNode
                          - rule: "!has(self.maxDiskSize) || has(self.diskPercent)"
                            message: needs diskPercent
                            fieldPath: .maxDiskSize
                        properties:
                          minReplicas:
                            type: integer
                            minimum: 1
                            maximum: 200
                            description: The fewest nodes.
                          maxReplicas:
                            type: integer
                            minimum: 1
                            maximum: 200
                            description: The most nodes.
                          diskPercent:
                            description: The highest mean use of the nodes' disks.
                            type: integer
                            minimum: 1
                            maximum: 99
                          cpuPercent:
                            description: The highest mean use of CPU, against the request or else the limit.
                            type: integer
                            minimum: 1
                          shardsPerNode:
                            description: The highest mean number of shard copies on a node.
                            type: integer
                            minimum: 1
                          maxDiskSize:
                            description: When disks fill, grow claims to this size before adding nodes.
                            pattern: ^(0*[1-9][0-9]*(\.[0-9]+)?|0+\.0*[1-9][0-9]*)([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                            maxLength: 32
                            minimum: 1
                            x-kubernetes-int-or-string: true
                          recommendOnly:
                            default: false
                            description: Record decisions, and leave the pool as the spec has it.
                            type: boolean
                          scaleUp:
                            description: For adding nodes and growing disks.
                            default: {}
                            type: object
                            properties:
                              window:
                                default: 5m
                                description: How long the load must require this change without interruption.
                                type: string
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                x-kubernetes-validations:
                                  - rule: self.matches('[1-9]')
                                    message: must be longer than zero
                                  - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                    message: must be at most 999999h
                                    optionalOldSelf: true
                              cooldown:
                                default: 10m
                                description: How long to wait after the pool's last change of size.
                                type: string
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                x-kubernetes-validations:
                                  - rule: self.matches('[1-9]')
                                    message: must be longer than zero
                                  - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                    message: must be at most 999999h
                                    optionalOldSelf: true
                          scaleDown:
                            description: For removing a node.
                            default: {}
                            type: object
                            properties:
                              window:
                                default: 30m
                                description: How long the load must require this change without interruption.
                                type: string
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                x-kubernetes-validations:
                                  - rule: self.matches('[1-9]')
                                    message: must be longer than zero
                                  - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                    message: must be at most 999999h
                                    optionalOldSelf: true
                              cooldown:
                                default: 1h
                                description: How long to wait after the pool's last change of size.
                                type: string
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                x-kubernetes-validations:
                                  - rule: self.matches('[1-9]')
                                    message: must be longer than zero
                                  - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                    message: must be at most 999999h
                                    optionalOldSelf: true
                      persistence:
                        description: "Where nodes keep their data. Default: a claim for each node."
                        type: object
                        x-kubernetes-validations:
                          - rule: "(has(self.pvc) ? 1 : 0) + (has(self.emptyDir) ? 1 : 0) + (has(self.hostPath) ? 1 : 0) <= 1"
                            message: set only one of pvc, emptyDir, hostPath
                        properties:
                          pvc:
                            description: A PersistentVolumeClaim for each node.
                            type: object
                            properties:
                              name:
                                description: "The name of the claim template, with which each claim's name begins. Default: data. It cannot change."
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                x-kubernetes-validations:
                                  - rule: self == oldSelf
                                    message: "cannot change: the pool's nodes would start on new, empty claims. Before an adoption has begun, delete the resource and apply it again"
                              storageClass:
                                description: "The StorageClass. Default: the Kubernetes cluster's own."
                                x-kubernetes-preserve-unknown-fields: true
                              accessModes:
                                description: "Default: ReadWriteOnce."
                                minItems: 1
                                type: array
                                items:
                                  type: string
                                  enum:
                                    - ReadWriteOnce
                                    - ReadWriteOncePod
                                    - ReadWriteMany
                              labels:
                                description: Extra labels for new claims.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              annotations:
                                description: Extra annotations for new claims.
                                type: object
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                          emptyDir:
                            description: Data lives only as long as its pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          hostPath:
                            description: A directory of the Kubernetes node, writable by the pod's user.
                            type: object
                            required:
                              - path
                            properties:
                              path:
                                type: string
                                maxLength: 1024
                                pattern: ^\/.+$
                                description: Each pod gets a sub-directory of this one.
                              type:
                                description: As in a hostPath volume.
                                type: string
                          replaceLocalVolumes:
                            description: Let the operator replace a local claim or a hostPath whose machine is marked for removal or deleted.
                            type: boolean
                      additionalConfig:
                        description: Settings for opensearch.yml, over those of general.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          cluster.name:
                            description: "Cannot be set here: it is metadata.name."
                            enum:
                              - "none: it is metadata.name"
                            x-kubernetes-preserve-unknown-fields: true
                          node.name:
                            description: "Cannot be set here: it is the pod's name."
                            enum:
                              - "none: it is the pod's name"
                            x-kubernetes-preserve-unknown-fields: true
                          node.roles:
                            description: "Cannot be set here: use the pool's roles."
                            enum:
                              - "none: use the pool's roles"
                            x-kubernetes-preserve-unknown-fields: true
                          node.master:
                            description: "Cannot be set here: use the pool's roles."
                            enum:
                              - "none: use the pool's roles"
                            x-kubernetes-preserve-unknown-fields: true
                          node.data:
                            description: "Cannot be set here: use the pool's roles."
                            enum:
                              - "none: use the pool's roles"
                            x-kubernetes-preserve-unknown-fields: true
                          node.ingest:
                            description: "Cannot be set here: use the pool's roles."
                            enum:
                              - "none: use the pool's roles"
                            x-kubernetes-preserve-unknown-fields: true
                          node.attr.pod_uid:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          discovery.type:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          discovery.seed_hosts:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          discovery.seed_providers:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          cluster.initial_cluster_manager_nodes:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          cluster.initial_master_nodes:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          network.publish_host:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          transport.publish_host:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          transport.port:
                            description: "Cannot be set here: the operator sets it."
                            enum:
                              - "none: the operator sets it"
                            x-kubernetes-preserve-unknown-fields: true
                          http.port:
                            description: "Cannot be set here: use general.httpPort."
                            enum:
                              - "none: use general.httpPort"
                            x-kubernetes-preserve-unknown-fields: true
                          path.data:
                            description: "Cannot be set here: use the pool's persistence."
                            enum:
                              - "none: use the pool's persistence"
                            x-kubernetes-preserve-unknown-fields: true
                          plugins.security.disabled:
                            description: "Cannot be set here: use spec.security."
                            enum:
                              - "none: use spec.security"
                            x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables of the node.
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              type: string
                              minLength: 1
                              description: The name of the variable.
                            value:
                              description: Its value.
                              x-kubernetes-preserve-unknown-fields: true
                            valueFrom:
                              description: Where to read its value, as in a container.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        description: Labels that a Kubernetes node must have to run these pods.
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                      tolerations:
                        description: Tolerations, as in a pod.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      affinity:
                        description: Affinity, as in a pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      priorityClassName:
                        description: The PriorityClass of the pods.
                        x-kubernetes-preserve-unknown-fields: true
                      labels:
                        description: Extra labels for the pods. They cannot replace the operator's own.
                        type: object
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          maxLength: 63
                          x-kubernetes-preserve-unknown-fields: true
                      annotations:
                        description: Extra annotations for the pods.
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                      topologySpreadConstraints:
                        description: As in a pod. They replace the constraint that zoneAwareness adds.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      pdb:
                        description: The pool's own PodDisruptionBudget.
                        type: object
                        x-kubernetes-validations:
                          - rule: "(has(self.minAvailable) ? 1 : 0) + (has(self.maxUnavailable) ? 1 : 0) <= 1"
                            message: set only one of minAvailable, maxUnavailable
                        properties:
                          enable:
                            description: Take this pool's pods out of the cluster's budget and into this one.
                            type: boolean
                          minAvailable:
                            description: Pods that must stay, as a number or a percentage.
                            pattern: ^(100|[0-9]{1,2})%$
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            description: "Pods that may be evicted, as a number or a percentage. Default: 1."
                            pattern: ^(100|[0-9]{1,2})%$
                            minimum: 0
                            x-kubernetes-int-or-string: true
                      probes:
                        description: Changes to the probes of the node.
                        type: object
                        properties:
                          startup:
                            description: Passes once the node listens for HTTP.
                            type: object
                            properties:
                              initialDelaySeconds:
                                description: Seconds before the first check. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              periodSeconds:
                                description: Seconds between checks. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              timeoutSeconds:
                                description: Seconds that a check may take. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              failureThreshold:
                                description: Failures in a row that fail the probe. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              successThreshold:
                                description: Kubernetes allows only 1 for this probe.
                                type: integer
                                minimum: 0
                                maximum: 1
                              command:
                                description: A command to run in place of the default check.
                                type: array
                                items:
                                  x-kubernetes-preserve-unknown-fields: true
                          liveness:
                            description: Passes while the node listens for transport connections.
                            type: object
                            properties:
                              initialDelaySeconds:
                                description: Seconds before the first check. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              periodSeconds:
                                description: Seconds between checks. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              timeoutSeconds:
                                description: Seconds that a check may take. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              failureThreshold:
                                description: Failures in a row that fail the probe. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              successThreshold:
                                description: Kubernetes allows only 1 for this probe.
                                type: integer
                                minimum: 0
                                maximum: 1
                          readiness:
                            description: Passes while the node itself answers requests.
                            type: object
                            properties:
                              initialDelaySeconds:
                                description: Seconds before the first check. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              periodSeconds:
                                description: Seconds between checks. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              timeoutSeconds:
                                description: Seconds that a check may take. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              failureThreshold:
                                description: Failures in a row that fail the probe. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              successThreshold:
                                description: Successes in a row that pass the probe. 0 keeps the default.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              command:
                                description: A command to run in place of the default check.
                                type: array
                                items:
                                  x-kubernetes-preserve-unknown-fields: true
                      initContainers:
                        description: Containers that run before the operator's own init container.
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              description: The name of the container.
                      sidecarContainers:
                        description: Containers that run beside the node.
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              description: The name of the container.
                security:
                  description: TLS and the security plugin. Both are on unless turned off.
                  default: {}
                  type: object
                  x-kubernetes-validations:
                    - rule: ((self.?enabled.orValue(true) == false) || (self.?tls.?http.?enabled.orValue(true) == false)) == ((oldSelf.?enabled.orValue(true) == false) || (oldSelf.?tls.?http.?enabled.orValue(true) == false))
                      message: "security cannot be turned on or off in place, because nodes with and without TLS cannot meet: delete the resource under deletionPolicy Retain, which keeps the data, and apply it again"
                    - rule: ((self.?enabled.orValue(true) == false) || (self.?tls.?http.?enabled.orValue(true) == false)) || !(self.?tls.?transport.?enabled.orValue(true) == false)
                      message: the security plugin needs TLS between nodes; to turn both off, set security.enabled to false
                      fieldPath: .tls.transport.enabled
                    - rule: "!self.?enabled.orValue(false) || !((self.?enabled.orValue(true) == false) || (self.?tls.?http.?enabled.orValue(true) == false))"
                      message: false turns security off, which contradicts security.enabled
                      fieldPath: .tls.http.enabled
                    - rule: "!((self.?enabled.orValue(true) == false) || (self.?tls.?http.?enabled.orValue(true) == false)) || !(has(self.login) || has(self.audit))"
                      message: login and audit need security, which is turned off
                    - rule: self.?login.?passwordLogin.orValue(true) || has(self.login.oidc) || has(self.login.ldap) || self.?config.?securityConfigSecret.?name.orValue('') != ''
                      message: "false needs another way to log in: oidc, ldap, or a domain in securityConfigSecret"
                      fieldPath: .login.passwordLogin
                  properties:
                    enabled:
                      description: False runs without TLS and without authentication. It cannot change.
                      type: boolean
                    tls:
                      description: Certificates. By default they are generated and renewed.
                      type: object
                      properties:
                        transport:
                          description: Between nodes.
                          type: object
                          x-kubernetes-validations:
                            - rule: "!(self.?generate.orValue(true) == false) || (self.?enabled.orValue(true) == false) || self.?secret.?name.orValue('') != ''"
                              message: "generate: false needs secret.name"
                              fieldPath: .secret
                            - rule: "!self.?perNode.orValue(false) || self.?generate.orValue(false) || !(self.?secret.?name.orValue('') != '') || has(self.nodesDn)"
                              message: your own certificates for each node need nodesDn, with a pattern that matches their subjects
                              fieldPath: .nodesDn
                          properties:
                            generate:
                              description: "Issue the certificate. Default: true, unless secret is set."
                              type: boolean
                            secret:
                              description: "Your own certificate: tls.crt, tls.key and ca.crt. The operator applies changes to it."
                              type: object
                              properties:
                                name:
                                  description: The name of a Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            caSecret:
                              description: The CA that signs generated certificates (ca.crt and ca.key), or that signed yours (ca.crt).
                              type: object
                              properties:
                                name:
                                  description: The name of a Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            duration:
                              description: "How long a generated certificate lasts. Default: 8760h."
                              type: string
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                              x-kubernetes-validations:
                                - rule: duration(self) >= duration('1m')
                                  message: must be at least 1m
                                - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                  message: must be at most 999999h
                                  optionalOldSelf: true
                            rotateDaysBeforeExpiry:
                              description: "Renew this many days before expiry. Default, and for -1 or 0: when a third of the duration is left."
                              type: integer
                              minimum: -1
                              maximum: 41666
                            enableHotReload:
                              description: "Load new certificates without a restart. Default: true. False on either port applies to both."
                              type: boolean
                            adminDn:
                              description: Further subjects of client certificates that have full rights.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                minLength: 1
                                maxLength: 1024
                            enabled:
                              description: Can be false only while security is off.
                              type: boolean
                            perNode:
                              description: "One certificate for each node. In your Secret: <pod>.crt and <pod>.key."
                              type: boolean
                            nodesDn:
                              description: Further subjects that count as nodes. * is a wildcard.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                minLength: 1
                                maxLength: 1024
                        http:
                          description: The REST API. The admin certificate follows its CA and duration.
                          type: object
                          x-kubernetes-validations:
                            - rule: "!(self.?generate.orValue(true) == false) || (self.?enabled.orValue(true) == false) || self.?secret.?name.orValue('') != ''"
                              message: "generate: false needs secret.name"
                              fieldPath: .secret
                          properties:
                            generate:
                              description: "Issue the certificate. Default: true, unless secret is set."
                              type: boolean
                            secret:
                              description: "Your own certificate: tls.crt, tls.key and ca.crt. The operator applies changes to it."
                              type: object
                              properties:
                                name:
                                  description: The name of a Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            caSecret:
                              description: The CA that signs generated certificates (ca.crt and ca.key), or that signed yours (ca.crt).
                              type: object
                              properties:
                                name:
                                  description: The name of a Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            duration:
                              description: "How long a generated certificate lasts. Default: 8760h."
                              type: string
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                              x-kubernetes-validations:
                                - rule: duration(self) >= duration('1m')
                                  message: must be at least 1m
                                - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                                  message: must be at most 999999h
                                  optionalOldSelf: true
                            rotateDaysBeforeExpiry:
                              description: "Renew this many days before expiry. Default, and for -1 or 0: when a third of the duration is left."
                              type: integer
                              minimum: -1
                              maximum: 41666
                            enableHotReload:
                              description: "Load new certificates without a restart. Default: true. False on either port applies to both."
                              type: boolean
                            adminDn:
                              description: Further subjects of client certificates that have full rights.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                minLength: 1
                                maxLength: 1024
                            enabled:
                              description: False turns security off, as security.enabled does.
                              type: boolean
                            customFQDN:
                              description: A further DNS name for the generated certificate.
                              type: string
                              maxLength: 253
                              pattern: ^((\*\.)?[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?)?$
                        caOverlap:
                          description: "How long clients have to read a new CA from <name>-ca before nodes serve it. Default: 5m. They have at least 30 days if the operator replaces its own CA unasked."
                          type: string
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          x-kubernetes-validations:
                            - rule: self.matches('[1-9]')
                              message: must be longer than zero
                            - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                              message: must be at most 999999h
                              optionalOldSelf: true
                    config:
                      description: The admin's credentials, and the security plugin's configuration.
                      type: object
                      properties:
                        adminCredentialsSecret:
                          description: "The admin's username and password. Default: generated, in <name>-admin-password."
                          type: object
                          properties:
                            name:
                              description: The name of a Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        adminSecret:
                          description: "Your own admin certificate, which workers then use: tls.crt, tls.key and ca.crt."
                          type: object
                          properties:
                            name:
                              description: The name of a Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        securityConfigSecret:
                          description: The security plugin's files, such as config.yml, applied entry by entry.
                          type: object
                          properties:
                            name:
                              description: The name of a Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        operatorClientCert:
                          description: "Accepted and ignored: workers use the admin certificate, which adminSecret replaces."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        operatorClientServerName:
                          description: "The name that workers expect in the HTTP certificate. Default: one that it has."
                          type: string
                          maxLength: 253
                        updateJob:
                          description: Settings for the pods of all Jobs. spec.worker takes precedence.
                          type: object
                          properties:
                            nodeSelector:
                              description: Labels that a Kubernetes node must have to run these pods.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              description: Tolerations, as in a pod.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            affinity:
                              description: Affinity, as in a pod.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              description: The PriorityClass of the pods.
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              description: Extra labels for the pods. They cannot replace the operator's own.
                              type: object
                              additionalProperties:
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                maxLength: 63
                                x-kubernetes-preserve-unknown-fields: true
                            annotations:
                              description: Extra annotations for the pods.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources of the container.
                              type: object
                              properties:
                                requests:
                                  description: What the scheduler reserves.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    cpu:
                                      description: Cores, such as 2 or 500m.
                                      pattern: ^[0-9]*\.?[0-9]+m?$
                                      x-kubernetes-preserve-unknown-fields: true
                                    memory:
                                      description: Memory, such as 4Gi.
                                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                limits:
                                  description: What the container may not exceed.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    cpu:
                                      description: Cores, such as 2 or 500m.
                                      pattern: ^[0-9]*\.?[0-9]+m?$
                                      x-kubernetes-preserve-unknown-fields: true
                                    memory:
                                      description: Memory, such as 4Gi.
                                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                claims:
                                  description: Dynamic resource claims, as in a container.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                    login:
                      description: Login with a company's accounts. A change restarts no node.
                      type: object
                      properties:
                        oidc:
                          description: Login by OpenID Connect.
                          type: object
                          required:
                            - issuer
                            - clientId
                          properties:
                            issuer:
                              type: string
                              maxLength: 1024
                              pattern: ^https:\/\/[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?(\/[-A-Za-z0-9._~%/:@+]*)?$
                              description: The provider's issuer URL, exactly as its tokens have it.
                            clientId:
                              type: string
                              minLength: 1
                              maxLength: 256
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                              description: The client that the provider knows. Tokens must have it as an audience.
                            clientSecretFrom:
                              description: The client's secret, which only Dashboards needs.
                              type: object
                              required:
                                - name
                                - key
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: A Secret in the cluster's namespace.
                                key:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[-._A-Za-z0-9]+$
                                  description: Its key that holds the value.
                            dashboardsUrl:
                              description: "Where browsers reach Dashboards, including its basePath. Default: the URL of expose.dashboards."
                              type: string
                              maxLength: 1024
                              pattern: ^https?:\/\/[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?(\/[-A-Za-z0-9._~%/:@+]*)?$
                            caSecret:
                              description: "Holds the ca.crt of the provider's certificate. Default: the public CAs."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: A Secret in the cluster's namespace.
                            usernameClaim:
                              default: sub
                              description: The claim that holds the user's name.
                              type: string
                              maxLength: 256
                              pattern: ^[^,$\s]+$
                            groupsClaim:
                              default: groups
                              description: The claim that holds the user's groups, which become backend roles.
                              type: string
                              maxLength: 256
                              pattern: ^[^,$\s]+$
                            scopes:
                              default:
                                - openid
                                - profile
                                - email
                              description: The scopes that Dashboards asks for.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 256
                                pattern: ^[^,$\s]+$
                            extraAudiences:
                              description: Other audiences whose tokens are accepted, such as that of a program.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                minLength: 1
                                maxLength: 256
                                pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                        ldap:
                          description: Login with the name and password of an LDAP directory.
                          type: object
                          required:
                            - urls
                            - userBase
                          x-kubernetes-validations:
                            - rule: self.urls.all(url, url.startsWith('ldaps:')) || self.urls.all(url, url.startsWith('ldap:'))
                              message: must all be ldaps:// or all be ldap://
                              fieldPath: .urls
                            - rule: has(self.caSecret) || (!self.startTls && self.urls.all(url, url.startsWith('ldap:')))
                              message: is needed for TLS, because the security plugin trusts no public CA for LDAP
                              fieldPath: .caSecret
                            - rule: has(self.bindDn) == has(self.bindPasswordFrom)
                              message: set both bindDn and bindPasswordFrom, or neither
                              fieldPath: .bindPasswordFrom
                          properties:
                            urls:
                              minItems: 1
                              maxItems: 3
                              type: array
                              description: The servers, which are tried in this order, such as ldaps://ldap.example.com.
                              items:
                                type: string
                                maxLength: 1024
                                pattern: ^ldaps?:\/\/[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?\/?$
                            startTls:
                              default: true
                              description: Encrypt an ldap:// connection. False sends passwords in the clear.
                              type: boolean
                            caSecret:
                              description: Holds the ca.crt of the servers' certificates. TLS needs it.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: A Secret in the cluster's namespace.
                            bindDn:
                              description: "The account that searches the directory. Default: anonymous."
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                            bindPasswordFrom:
                              description: The password of bindDn.
                              type: object
                              required:
                                - name
                                - key
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: A Secret in the cluster's namespace.
                                key:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[-._A-Za-z0-9]+$
                                  description: Its key that holds the value.
                            userBase:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                              description: The entry below which the users are.
                            userFilter:
                              default: (uid={0})
                              description: Finds a user. {0} is the name that the user typed.
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                              x-kubernetes-validations:
                                - rule: self.matches('^[(].*[{]0[}].*[)]$')
                                  message: must be an LDAP filter in parentheses, with {0} in it
                            usernameAttribute:
                              description: "The attribute that holds the user's name in OpenSearch. Default: the user's DN."
                              type: string
                              maxLength: 64
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            groupBase:
                              description: The entry below which the groups are. The DNs of a user's groups become backend roles.
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                            groupFilter:
                              default: (member={0})
                              description: Finds a user's groups. {0} is the user's DN, and {1} the name that the user typed.
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[^$]*(\$+[^${][^$]*)*\$*$
                              x-kubernetes-validations:
                                - rule: self.matches('^[(].*[{][01][}].*[)]$')
                                  message: must be an LDAP filter in parentheses, with {0} in it
                        passwordLogin:
                          description: "False refuses the passwords of all internal users, including the admin. Default: true."
                          type: boolean
                    audit:
                      description: "Where the audit log goes. Default: nowhere. A change restarts the nodes."
                      type: string
                      enum:
                        - Stdout
                        - Index
                worker:
                  description: Overrides the installation's settings for the pods of Jobs.
                  type: object
                  properties:
                    image:
                      description: The worker image.
                      type: string
                      minLength: 1
                    imagePullPolicy:
                      description: When to pull the image.
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                        - Never
                    imagePullSecrets:
                      description: Secrets for pulling the image.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Secret.
                    resources:
                      description: CPU and memory of each worker.
                      type: object
                      properties:
                        requests:
                          description: What the scheduler reserves.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              pattern: ^[0-9]*\.?[0-9]+m?$
                              x-kubernetes-preserve-unknown-fields: true
                            memory:
                              description: Memory, such as 4Gi.
                              pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                              x-kubernetes-int-or-string: true
                        limits:
                          description: What the container may not exceed.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              pattern: ^[0-9]*\.?[0-9]+m?$
                              x-kubernetes-preserve-unknown-fields: true
                            memory:
                              description: Memory, such as 4Gi.
                              pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                              x-kubernetes-int-or-string: true
                        claims:
                          description: Dynamic resource claims, as in a container.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      description: Labels that a Kubernetes node must have to run these pods.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      description: Tolerations, as in a pod.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    affinity:
                      description: Affinity, as in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      description: The PriorityClass of the pods.
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      description: Extra labels for the pods. They cannot replace the operator's own.
                      type: object
                      additionalProperties:
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                        maxLength: 63
                        x-kubernetes-preserve-unknown-fields: true
                    annotations:
                      description: Extra annotations for the pods.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                clusterSettings:
                  description: Dynamic cluster settings, applied without a restart.
                  default: {}
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    cluster.routing.allocation.enable:
                      description: "Cannot be set here: the operator changes it during operations, so set it through the REST API."
                      enum:
                        - "none: the operator changes it during operations, so set it through the REST API"
                      x-kubernetes-preserve-unknown-fields: true
                    cluster.routing.allocation.exclude._name:
                      description: "Cannot be set here: the operator changes it during operations, so set it through the REST API."
                      enum:
                        - "none: the operator changes it during operations, so set it through the REST API"
                      x-kubernetes-preserve-unknown-fields: true
                updateStrategy:
                  description: How nodes restart.
                  default: {}
                  type: object
                  properties:
                    maxUnavailable:
                      default: 1
                      description: How many nodes may restart together. They must be of one zone and share no shard.
                      type: integer
                      minimum: 1
                    rejoinTimeout:
                      default: 10m
                      description: How long a restarted node may take to rejoin.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      x-kubernetes-validations:
                        - rule: self.matches('[1-9]')
                          message: must be longer than zero
                        - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                          message: must be at most 999999h
                          optionalOldSelf: true
                    steerSearches:
                      default: true
                      description: Sends searches to other shard copies before a node stops, so that none fails.
                      type: boolean
                    restartOnCordon:
                      description: Move a node as soon as its machine is cordoned or tainted for removal, without waiting for its eviction.
                      type: boolean
                    maintenanceWindow:
                      description: Restarts begin only inside this window.
                      type: object
                      required:
                        - schedule
                        - duration
                      properties:
                        schedule:
                          type: string
                          maxLength: 128
                          x-kubernetes-validations:
                            - rule: self.matches('^ *(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[-0-9A-Za-z*,/#?]+( +[-0-9A-Za-z*,/#?]+){4}) *$')
                              message: must be a cron schedule of five fields, such as "0 2 * * SAT", or a macro such as "@daily"
                          description: "When the window opens: a schedule as in a CronJob."
                        duration:
                          type: string
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          x-kubernetes-validations:
                            - rule: self.matches('[1-9]')
                              message: must be longer than zero
                            - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                              message: must be at most 999999h
                              optionalOldSelf: true
                          description: How long it stays open, such as 4h.
                        timeZone:
                          default: UTC
                          description: The IANA time zone of the schedule.
                          type: string
                          maxLength: 64
                zoneAwareness:
                  description: Spread nodes, and the copies of each shard, over zones.
                  type: object
                  properties:
                    topologyKey:
                      default: topology.kubernetes.io/zone
                      description: The label of Kubernetes nodes that names their zone.
                      type: string
                      minLength: 1
                    forcedZones:
                      description: Every zone. When one is lost, no other zone takes more than its even share of a shard's copies.
                      type: array
                      items:
                        type: string
                        minLength: 1
                backup:
                  description: Snapshots on a schedule and before each upgrade.
                  type: object
                  required:
                    - repository
                  properties:
                    repository:
                      type: string
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      description: The repository to write to.
                    indices:
                      description: "Names or * patterns of indices and data streams; a leading - leaves out. Default: all."
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 255
                        pattern: ^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                    verification:
                      description: Restore indices under temporary names, search them and remove them.
                      type: object
                      properties:
                        indices:
                          description: Which to check, chosen as for a restore.
                          minItems: 1
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            maxLength: 255
                            pattern: ^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                    schedule:
                      description: "When to take a snapshot: a schedule as in a CronJob."
                      type: string
                      maxLength: 128
                      x-kubernetes-validations:
                        - rule: self.matches('^ *(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[-0-9A-Za-z*,/#?]+( +[-0-9A-Za-z*,/#?]+){4}) *$')
                          message: must be a cron schedule of five fields, such as "0 2 * * SAT", or a macro such as "@daily"
                    timeZone:
                      default: UTC
                      description: The IANA time zone of the schedule.
                      type: string
                      maxLength: 64
                    retention:
                      description: "Scheduled snapshots beyond either limit are deleted, but never the last good one. Default: all stay."
                      type: object
                      properties:
                        keep:
                          description: How many good snapshots stay.
                          type: integer
                          minimum: 1
                        maxAge:
                          description: How long a snapshot stays, such as 720h.
                          type: string
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          x-kubernetes-validations:
                            - rule: self.matches('[1-9]')
                              message: must be longer than zero
                            - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                              message: must be at most 999999h
                              optionalOldSelf: true
                    beforeUpgrade:
                      default: true
                      description: An upgrade waits for a snapshot of all indices.
                      type: boolean
                    upgradeRetention:
                      description: "The same limits for the snapshots that were taken before upgrades. Default: all stay."
                      type: object
                      properties:
                        keep:
                          description: How many good snapshots stay.
                          type: integer
                          minimum: 1
                        maxAge:
                          description: How long a snapshot stays, such as 720h.
                          type: string
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          x-kubernetes-validations:
                            - rule: self.matches('[1-9]')
                              message: must be longer than zero
                            - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                              message: must be at most 999999h
                              optionalOldSelf: true
                restoreFrom:
                  description: The snapshot that a new cluster starts from.
                  type: object
                  required:
                    - repository
                    - snapshot
                  x-kubernetes-validations:
                    - rule: has(self.renamePattern) == has(self.renameReplacement)
                      message: set both renamePattern and renameReplacement, or neither
                    - rule: "!has(self.inPlace) || !self.inPlace || self.replaceExisting"
                      message: inPlace needs replaceExisting
                  properties:
                    repository:
                      type: string
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      description: The repository to read from.
                    snapshot:
                      type: string
                      maxLength: 300
                      pattern: ^([a-z0-9][-a-z0-9_.:+@]*|_latest)$
                      description: The snapshot's name in the repository, or _latest for the latest good one.
                    indices:
                      description: "Names or * patterns of indices and data streams; a leading - leaves out. Default: all that do not begin with a dot."
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 255
                        pattern: ^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                    renamePattern:
                      description: A regular expression, such as (.+), to replace in each name.
                      type: string
                      maxLength: 255
                      pattern: ^([-a-z0-9_.,()*+?^$|{}[\]]|\\[dw.+])+$
                    renameReplacement:
                      description: What takes its place, such as restored-$1.
                      type: string
                      maxLength: 255
                      pattern: ^([-a-z0-9_.+]|\$[1-9])*$
                    replaceExisting:
                      default: false
                      description: Replace indices and data streams that exist, once their copies from the snapshot are complete.
                      type: boolean
                    inPlace:
                      description: With replaceExisting, delete live indices first. This saves disk, but a failed restore loses them.
                      type: boolean
                    manageWithIsm:
                      description: Let ISM templates apply to the restored indices. A policy may then delete old ones at once.
                      type: boolean
                    includeAliases:
                      description: "Restore the aliases of the indices too. Default: unless they are renamed."
                      type: boolean
                    includeGlobalState:
                      default: false
                      description: Also overwrite persistent settings, templates, pipelines and scripts.
                      type: boolean
                adopt:
                  description: Take over the running cluster of this name, in place of forming one.
                  type: object
                  required:
                    - from
                  properties:
                    from:
                      type: string
                      enum:
                        - Operator
                        - Helm
                      description: "What runs the cluster of this name now: the opensearch.org operator, or OpenSearch's Helm chart."
                    hold:
                      description: Take over the objects, but restart no node yet.
                      type: boolean
                    undo:
                      description: Give the cluster back, if no node has moved to our pod template.
                      type: boolean
                standby:
                  description: Follow another cluster's snapshots, and refuse writes until promoted.
                  type: object
                  required:
                    - repository
                  x-kubernetes-validations:
                    - rule: "!has(self.indices) || !('.opendistro_security' in self.indices)"
                      message: "cannot name the security index: a standby has users of its own"
                      fieldPath: .indices
                  properties:
                    repository:
                      type: string
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      description: The repository that the other cluster writes to. It must be read-only here.
                    indices:
                      description: Which indices and data streams to follow, chosen as for a restore.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 255
                        pattern: ^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                    pollInterval:
                      default: 30s
                      description: How often to look for a new snapshot.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s')
                          message: must be at least 1s
                        - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                          message: must be at most 999999h
                          optionalOldSelf: true
                    maxLag:
                      default: 1h
                      description: How old the data may be before the warning StandbyLagging appears.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      x-kubernetes-validations:
                        - rule: self.matches('[1-9]')
                          message: must be longer than zero
                        - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                          message: must be at most 999999h
                          optionalOldSelf: true
                checks:
                  description: The standing checks, which warn of trouble that health does not show.
                  type: object
                  properties:
                    silenced:
                      description: The checks whose findings are not shown. Changing this restarts no node.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        enum:
                          - WritesBlocked
                          - DiskPressure
                          - AllocationDisabled
                          - RequestsRejected
                          - BreakersTripped
                          - HeapPressure
                          - ShardLimitNear
                          - DiskFilling
                          - BackupFailing
                          - BackupCollapsed
                          - RepositoryUndeclared
                          - CertificateExpiring
                          - CaChanging
                          - LoginFailing
                          - IndicesWithoutReplicas
                          - ShardsTooLarge
                          - HotNode
                    speedup:
                      description: "To rehearse alerts on a test cluster: divides the observer's delays and windows by this. Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 10000
                paused:
                  default: false
                  description: Finish any clean-up, then only observe.
                  type: boolean
                hibernate:
                  default: false
                  description: Remove the pods and keep the volumes.
                  type: boolean
                allowDrills:
                  default: false
                  description: Let an OpenSearchOperation of the type Drill kill nodes.
                  type: boolean
                deletionProtection:
                  default: false
                  description: Make the API server refuse to delete this resource.
                  type: boolean
                deletionPolicy:
                  default: Retain
                  description: Whether volumes, the CA and passwords outlive this resource.
                  type: string
                  enum:
                    - Retain
                    - Delete
                objectDeletionPolicy:
                  default: Delete
                  description: With Retain, deleting the resource of a user, role, template or the like never deletes its object.
                  type: string
                  enum:
                    - Retain
                    - Delete
                bootstrap:
                  description: "Accepted and ignored: clusters form without a bootstrap pod."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                initHelper:
                  description: "Accepted and ignored: the init container uses the OpenSearch image."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                confMgmt:
                  description: "Accepted and ignored: scaling down always drains."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                dashboards:
                  description: OpenSearch Dashboards.
                  type: object
                  properties:
                    enable:
                      description: Run OpenSearch Dashboards.
                      type: boolean
                    replicas:
                      default: 1
                      description: The number of pods.
                      type: integer
                      minimum: 0
                      maximum: 100
                    version:
                      description: "Default: the one released with general.version. A change takes effect once the cluster's upgrade has finished."
                      type: string
                      pattern: ^(\w[-.\w]{0,127})?$
                    image:
                      description: "The whole image name. Default: <defaultRepo>/opensearch-dashboards:<version>."
                      type: string
                    imagePullPolicy:
                      description: When to pull the image.
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                        - Never
                    imagePullSecrets:
                      description: Secrets for pulling the image.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Secret.
                    opensearchDashboardsHome:
                      description: "Where the image holds Dashboards. Default: /usr/share/opensearch-dashboards."
                      type: string
                      maxLength: 1024
                      pattern: ^\/.+$
                    basePath:
                      description: The path under which a proxy serves it, such as /logs. The proxy must not strip it.
                      type: string
                      maxLength: 256
                      pattern: ^(\/[-\w.~%]+)*\/?$
                    additionalConfig:
                      description: Settings for opensearch_dashboards.yml.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        server.port:
                          description: "Cannot be set here: the operator sets it."
                          enum:
                            - "none: the operator sets it"
                          x-kubernetes-preserve-unknown-fields: true
                        opensearch.username:
                          description: "Cannot be set here: use opensearchCredentialsSecret."
                          enum:
                            - "none: use opensearchCredentialsSecret"
                          x-kubernetes-preserve-unknown-fields: true
                        opensearch.password:
                          description: "Cannot be set here: use opensearchCredentialsSecret."
                          enum:
                            - "none: use opensearchCredentialsSecret"
                          x-kubernetes-preserve-unknown-fields: true
                    pluginsList:
                      description: "Plugins to install at each start of a container: names or URLs."
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        pattern: ^[^-\s]\S*$
                    additionalVolumes:
                      description: Extra volumes.
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - path
                        x-kubernetes-validations:
                          - rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) + (has(self.projected) ? 1 : 0) + (has(self.emptyDir) ? 1 : 0) + (has(self.persistentVolumeClaim) ? 1 : 0) + (has(self.csi) ? 1 : 0) + (has(self.nfs) ? 1 : 0) + (has(self.hostPath) ? 1 : 0) == 1"
                            message: set exactly one of configMap, secret, projected, emptyDir, persistentVolumeClaim, csi, nfs, hostPath
                          - rule: (oldSelf.hasValue() && oldSelf.value().path == self.path) || !self.path.matches('^/usr/share/opensearch/config(/opensearch[.]yml)?/*$')
                            message: "would hide the operator's settings: put settings in additionalConfig, and mount other files or folders below config/"
                            fieldPath: .path
                            optionalOldSelf: true
                          - rule: self.name != 'data' && !self.name.startsWith('operator-')
                            message: data, and names that begin with operator-, are the operator's own volumes
                            fieldPath: .name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The name of the volume.
                          path:
                            type: string
                            maxLength: 1024
                            pattern: ^\/.+$
                            description: Where the container sees it.
                          subPath:
                            description: Mount only this part of the volume.
                            x-kubernetes-preserve-unknown-fields: true
                          restartPods:
                            description: Start a rolling restart when its Secret or ConfigMap changes.
                            type: boolean
                          configMap:
                            description: As the configMap volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          secret:
                            description: As the secret volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          projected:
                            description: As the projected volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          emptyDir:
                            description: As the emptyDir volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          persistentVolumeClaim:
                            description: As the persistentVolumeClaim volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          csi:
                            description: As the csi volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nfs:
                            description: As the nfs volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          hostPath:
                            description: As the hostPath volume of a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    env:
                      description: Environment variables, to which additionalConfig can refer as ${NAME}.
                      maxItems: 128
                      type: array
                      x-kubernetes-validations:
                        - rule: "!self.exists(variable, variable.name == 'OPENSEARCH_PASSWORD')"
                          message: "OPENSEARCH_PASSWORD would show in the process list: use opensearchCredentialsSecret"
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            description: The name of the variable.
                          value:
                            description: Its value.
                            x-kubernetes-preserve-unknown-fields: true
                          valueFrom:
                            description: Where to read its value, as in a container.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    opensearchCredentialsSecret:
                      description: "The username and password of Dashboards itself. Default: generated, in <name>-dashboards-password."
                      type: object
                      properties:
                        name:
                          description: The name of a Secret in the cluster's namespace.
                          type: string
                          maxLength: 253
                          pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                    tls:
                      description: TLS between browsers and Dashboards.
                      type: object
                      x-kubernetes-validations:
                        - rule: "!self.?enable.orValue(false) || self.?generate.orValue(true) || self.?secret.?name.orValue('') != ''"
                          message: "generate: false needs secret.name"
                          fieldPath: .secret
                      properties:
                        enable:
                          description: Serve HTTPS to browsers.
                          type: boolean
                        generate:
                          description: "Issue the certificate. Default: true, unless secret is set."
                          type: boolean
                        secret:
                          description: "Your own certificate: tls.crt and tls.key. The operator applies changes to it."
                          type: object
                          properties:
                            name:
                              description: The name of a Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        caSecret:
                          description: "The CA that signs a generated certificate (ca.crt and ca.key). Default: the cluster's."
                          type: object
                          properties:
                            name:
                              description: The name of a Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                        duration:
                          description: "How long a generated certificate lasts. Default: 8760h."
                          type: string
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1m')
                              message: must be at least 1m
                            - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                              message: must be at most 999999h
                              optionalOldSelf: true
                        enableHotReload:
                          description: "Accepted and ignored: a new certificate replaces the pods."
                          type: boolean
                    service:
                      description: The Service <serviceName>-dashboards.
                      type: object
                      properties:
                        type:
                          description: "Default: ClusterIP."
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        labels:
                          description: Extra labels for the Service.
                          type: object
                          additionalProperties:
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            maxLength: 63
                            x-kubernetes-preserve-unknown-fields: true
                        loadBalancerSourceRanges:
                          description: The networks that a load balancer lets in.
                          type: array
                          items:
                            type: string
                    resources:
                      description: CPU and memory of each pod.
                      type: object
                      properties:
                        requests:
                          description: What the scheduler reserves.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              pattern: ^[0-9]*\.?[0-9]+m?$
                              x-kubernetes-preserve-unknown-fields: true
                            memory:
                              description: Memory, such as 4Gi.
                              pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                              x-kubernetes-int-or-string: true
                        limits:
                          description: What the container may not exceed.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              pattern: ^[0-9]*\.?[0-9]+m?$
                              x-kubernetes-preserve-unknown-fields: true
                            memory:
                              description: Memory, such as 4Gi.
                              pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$
                              x-kubernetes-int-or-string: true
                        claims:
                          description: Dynamic resource claims, as in a container.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      description: Labels that a Kubernetes node must have to run these pods.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      description: Tolerations, as in a pod.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    affinity:
                      description: Affinity, as in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      description: The PriorityClass of the pods.
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      description: Extra labels for the pods. They cannot replace the operator's own.
                      type: object
                      additionalProperties:
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                        maxLength: 63
                        x-kubernetes-preserve-unknown-fields: true
                    annotations:
                      description: Extra annotations for the pods and the Service.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    topologySpreadConstraints:
                      description: As in a pod.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    hostAliases:
                      description: Entries for /etc/hosts, as in a pod.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    podSecurityContext:
                      description: Fields to override in the pods.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    securityContext:
                      description: Fields to override in their containers.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                expose:
                  description: Addresses outside Kubernetes for the REST API and Dashboards.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.api) || !has(self.dashboards) || !(has(self.api.ingress) || has(self.api.route)) || !(has(self.dashboards.ingress) || has(self.dashboards.route)) || !has(self.api.hosts) || !has(self.dashboards.hosts) || !self.api.hosts.exists(host, host in self.dashboards.hosts)"
                      message: the REST API and Dashboards need different hosts
                      fieldPath: .dashboards.hosts
                  properties:
                    api:
                      description: The REST API, and gRPC through the Service. Its objects are <name>-external.
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.service) || (has(self.ingress) || has(self.route))
                          message: set service, ingress or route
                        - rule: has(self.hosts) || !(has(self.ingress) || has(self.route)) && self.?service.?type.orValue('') == 'LoadBalancer'
                          message: is needed, unless there is only a Service of the type LoadBalancer
                          fieldPath: .hosts
                        - rule: "!(has(self.ingress) || has(self.route)) || !has(self.hosts) || !self.hosts.exists(host, host.matches('^[0-9.]+$'))"
                          message: an Ingress or a route takes DNS names, and no IP address
                          fieldPath: .hosts
                      properties:
                        hosts:
                          description: "The DNS names or IPv4 addresses that clients use. They enter the generated certificate, and the first is in the URL. Default: the load balancer's address."
                          minItems: 1
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: set
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$
                        service:
                          description: The Service, which an Ingress or a route sends its requests to.
                          type: object
                          x-kubernetes-validations:
                            - rule: "!has(self.loadBalancerSourceRanges) || self.?type.orValue('') == 'LoadBalancer'"
                              message: has no effect without the type LoadBalancer
                              fieldPath: .loadBalancerSourceRanges
                            - rule: "!has(self.loadBalancerClass) || self.?type.orValue('') == 'LoadBalancer'"
                              message: has no effect without the type LoadBalancer
                              fieldPath: .loadBalancerClass
                            - rule: "!has(self.externalTrafficPolicy) || self.?type.orValue('ClusterIP') != 'ClusterIP'"
                              message: has no effect without the type LoadBalancer or NodePort
                              fieldPath: .externalTrafficPolicy
                          properties:
                            type:
                              description: "Default: ClusterIP."
                              type: string
                              enum:
                                - ClusterIP
                                - NodePort
                                - LoadBalancer
                            annotations:
                              description: Annotations for the Service. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                            loadBalancerSourceRanges:
                              description: "The networks that the load balancer lets in, such as 192.0.2.0/24. Default: all."
                              minItems: 1
                              maxItems: 256
                              type: array
                              items:
                                type: string
                                maxLength: 49
                                pattern: ^[0-9a-fA-F:.]+\/[0-9]{1,3}$
                            loadBalancerClass:
                              description: As in a Service, where it cannot change.
                              type: string
                              minLength: 1
                              maxLength: 317
                            externalTrafficPolicy:
                              description: As in a Service. With Local, the pods and their NetworkPolicy see the client's address.
                              type: string
                              enum:
                                - Cluster
                                - Local
                        ingress:
                          description: An Ingress for the hosts.
                          type: object
                          x-kubernetes-validations:
                            - rule: self.?tlsSecretName.orValue('') != '' || !has(self.annotations) || !('cert-manager.io/issuer' in self.annotations || 'cert-manager.io/cluster-issuer' in self.annotations || 'kubernetes.io/tls-acme' in self.annotations)
                              message: must name a Secret for cert-manager to write, or it would overwrite the certificate of the pods
                              fieldPath: .tlsSecretName
                          properties:
                            className:
                              description: "The IngressClass. Default: the default class."
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            tlsSecretName:
                              description: "The Secret with the certificate that clients see. Default: the one that the pods serve. Empty: the ingress controller's own."
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            annotations:
                              description: Annotations for the Ingress. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                        route:
                          description: An HTTPRoute of the Gateway API for the hosts.
                          type: object
                          required:
                            - parentRefs
                          properties:
                            parentRefs:
                              minItems: 1
                              maxItems: 8
                              type: array
                              description: The Gateways that serve the route.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    description: The name of the Gateway.
                                  namespace:
                                    description: "Its namespace. Default: the cluster's."
                                    type: string
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  sectionName:
                                    description: "Its HTTPS listener. Default: every listener, plain HTTP included."
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            annotations:
                              description: Annotations for the HTTPRoute. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                    dashboards:
                      description: Dashboards. Its objects are <name>-dashboards-external.
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.service) || (has(self.ingress) || has(self.route))
                          message: set service, ingress or route
                        - rule: has(self.hosts) || !(has(self.ingress) || has(self.route)) && self.?service.?type.orValue('') == 'LoadBalancer'
                          message: is needed, unless there is only a Service of the type LoadBalancer
                          fieldPath: .hosts
                        - rule: "!(has(self.ingress) || has(self.route)) || !has(self.hosts) || !self.hosts.exists(host, host.matches('^[0-9.]+$'))"
                          message: an Ingress or a route takes DNS names, and no IP address
                          fieldPath: .hosts
                      properties:
                        hosts:
                          description: "The DNS names or IPv4 addresses that clients use. They enter the generated certificate, and the first is in the URL. Default: the load balancer's address."
                          minItems: 1
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: set
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$
                        service:
                          description: The Service, which an Ingress or a route sends its requests to.
                          type: object
                          x-kubernetes-validations:
                            - rule: "!has(self.loadBalancerSourceRanges) || self.?type.orValue('') == 'LoadBalancer'"
                              message: has no effect without the type LoadBalancer
                              fieldPath: .loadBalancerSourceRanges
                            - rule: "!has(self.loadBalancerClass) || self.?type.orValue('') == 'LoadBalancer'"
                              message: has no effect without the type LoadBalancer
                              fieldPath: .loadBalancerClass
                            - rule: "!has(self.externalTrafficPolicy) || self.?type.orValue('ClusterIP') != 'ClusterIP'"
                              message: has no effect without the type LoadBalancer or NodePort
                              fieldPath: .externalTrafficPolicy
                          properties:
                            type:
                              description: "Default: ClusterIP."
                              type: string
                              enum:
                                - ClusterIP
                                - NodePort
                                - LoadBalancer
                            annotations:
                              description: Annotations for the Service. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                            loadBalancerSourceRanges:
                              description: "The networks that the load balancer lets in, such as 192.0.2.0/24. Default: all."
                              minItems: 1
                              maxItems: 256
                              type: array
                              items:
                                type: string
                                maxLength: 49
                                pattern: ^[0-9a-fA-F:.]+\/[0-9]{1,3}$
                            loadBalancerClass:
                              description: As in a Service, where it cannot change.
                              type: string
                              minLength: 1
                              maxLength: 317
                            externalTrafficPolicy:
                              description: As in a Service. With Local, the pods and their NetworkPolicy see the client's address.
                              type: string
                              enum:
                                - Cluster
                                - Local
                        ingress:
                          description: An Ingress for the hosts.
                          type: object
                          x-kubernetes-validations:
                            - rule: self.?tlsSecretName.orValue('') != '' || !has(self.annotations) || !('cert-manager.io/issuer' in self.annotations || 'cert-manager.io/cluster-issuer' in self.annotations || 'kubernetes.io/tls-acme' in self.annotations)
                              message: must name a Secret for cert-manager to write, or it would overwrite the certificate of the pods
                              fieldPath: .tlsSecretName
                          properties:
                            className:
                              description: "The IngressClass. Default: the default class."
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            tlsSecretName:
                              description: "The Secret with the certificate that clients see. Default: the one that the pods serve. Empty: the ingress controller's own."
                              type: string
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                            annotations:
                              description: Annotations for the Ingress. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                        route:
                          description: An HTTPRoute of the Gateway API for the hosts.
                          type: object
                          required:
                            - parentRefs
                          properties:
                            parentRefs:
                              minItems: 1
                              maxItems: 8
                              type: array
                              description: The Gateways that serve the route.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    description: The name of the Gateway.
                                  namespace:
                                    description: "Its namespace. Default: the cluster's."
                                    type: string
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  sectionName:
                                    description: "Its HTTPS listener. Default: every listener, plain HTTP included."
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            annotations:
                              description: Annotations for the HTTPRoute. They replace the operator's own.
                              type: object
                              additionalProperties:
                                type: string
                    allowInsecure:
                      description: Allow exposing a cluster without security, or Dashboards without TLS on a port of its own.
                      type: boolean
                remoteClusters:
                  description: The clusters that this one can search. Each side trusts the other's CA as it trusts its own.
                  maxItems: 8
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "(has(self.clusterRef) ? 1 : 0) + (has(self.address) ? 1 : 0) == 1"
                        message: set exactly one of clusterRef, address
                      - rule: has(self.address) == has(self.caSecret)
                        message: address and caSecret go together
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9][-a-z0-9_]*$
                        description: The alias that searches use, as in <name>:<index>.
                      clusterRef:
                        description: A cluster of this operator. Its allowRemoteClusters must name this cluster.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the OpenSearchCluster.
                          namespace:
                            description: "Its namespace. Default: this resource's."
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      address:
                        description: The host and transport port of a cluster elsewhere, such as logs.example.com:9300.
                        type: string
                        maxLength: 259
                        pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$
                      caSecret:
                        description: "With address: holds the ca.crt of its transport certificates."
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Secret, in this cluster's namespace.
                allowRemoteClusters:
                  description: The clusters that may connect to this one. Their nodes get the full trust of its own nodes.
                  maxItems: 16
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "!(has(self.__namespace__) && has(self.caSecret))"
                        message: set namespace for a cluster of this operator, or caSecret for one elsewhere, but not both
                      - rule: has(self.caSecret) || !(has(self.nodesDn) || has(self.host))
                        message: nodesDn and host are for a cluster elsewhere, and need caSecret
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: The name of the cluster that may connect.
                      namespace:
                        description: "Its namespace. Default: this resource's."
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      caSecret:
                        description: "For a cluster elsewhere: holds the ca.crt of its transport certificates."
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Secret, in this cluster's namespace.
                      nodesDn:
                        description: "With caSecret: its nodes' subjects. Default: those that the operator generates for that name."
                        minItems: 1
                        maxItems: 16
                        type: array
                        items:
                          type: string
                          maxLength: 256
                          pattern: ^[A-Za-z][A-Za-z0-9.]*=[^$\n]+$
                      host:
                        description: "With caSecret: the host that it dials, which a generated transport certificate then names."
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                networkPolicy:
                  description: NetworkPolicies for the cluster's pods.
                  type: object
                  properties:
                    enable:
                      description: Let nothing in but the cluster's own pods and the peers named here.
                      type: boolean
                    clients:
                      description: "Who may use the REST API and gRPC, Prometheus included. Default: every pod of the namespace."
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: set either ipBlock, or one or both of podSelector and namespaceSelector
                        properties:
                          podSelector:
                            description: "Pods: of the cluster's namespace, unless namespaceSelector is set."
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          namespaceSelector:
                            description: Namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          ipBlock:
                            description: Addresses.
                            type: object
                            required:
                              - cidr
                            properties:
                              cidr:
                                type: string
                                description: A network, such as 10.0.0.0/16.
                              except:
                                description: Parts of it to leave out.
                                type: array
                                items:
                                  type: string
                    dashboardsClients:
                      description: "Who may reach Dashboards. Default: every pod of the namespace."
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: set either ipBlock, or one or both of podSelector and namespaceSelector
                        properties:
                          podSelector:
                            description: "Pods: of the cluster's namespace, unless namespaceSelector is set."
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          namespaceSelector:
                            description: Namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          ipBlock:
                            description: Addresses.
                            type: object
                            required:
                              - cidr
                            properties:
                              cidr:
                                type: string
                                description: A network, such as 10.0.0.0/16.
                              except:
                                description: Parts of it to leave out.
                                type: array
                                items:
                                  type: string
                    remoteClusters:
                      description: Who may use the transport port, besides the clusters that allowRemoteClusters names here.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: set either ipBlock, or one or both of podSelector and namespaceSelector
                        properties:
                          podSelector:
                            description: "Pods: of the cluster's namespace, unless namespaceSelector is set."
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          namespaceSelector:
                            description: Namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all match.
                                type: object
                                additionalProperties:
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  maxLength: 63
                                  x-kubernetes-preserve-unknown-fields: true
                              matchExpressions:
                                description: Conditions that must all hold.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How to compare it.
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      items:
                                        type: string
                          ipBlock:
                            description: Addresses.
                            type: object
                            required:
                              - cidr
                            properties:
                              cidr:
                                type: string
                                description: A network, such as 10.0.0.0/16.
                              except:
                                description: Parts of it to leave out.
                                type: array
                                items:
                                  type: string
                    istioAmbient:
                      description: Also admit the probes and the tunnel of Istio's ambient mode. A peer then reaches every port.
                      type: boolean
            status:
              description: What the operator has observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                  default: -1
                phase:
                  description: What the cluster is doing.
                  type: string
                  enum:
                    - Pending
                    - Forming
                    - Running
                    - Degraded
                    - Scaling
                    - Updating
                    - Upgrading
                    - RollingBack
                    - Paused
                    - Hibernating
                    - Hibernated
                health:
                  description: OpenSearch's own health; unknown without a ready observer that reaches an elected manager.
                  type: string
                  enum:
                    - green
                    - yellow
                    - red
                    - unknown
                readyNodes:
                  description: Ready nodes out of those that the spec asks for, such as 2/3.
                  type: string
                version:
                  description: The lowest version that is running.
                  type: string
                operation:
                  description: What is being done now, such as "drain logs-data-3" or "wait for logs-data-2".
                  type: string
                clusterUUID:
                  description: The cluster's UUID, once it has formed.
                  type: string
                url:
                  description: Where spec.expose.api serves the REST API.
                  type: string
                dashboardsUrl:
                  description: Where spec.expose.dashboards serves Dashboards.
                  type: string
                certificatesExpireAt:
                  description: When the first of the certificates expires.
                  type: string
                adminPasswordVersion:
                  description: The resourceVersion of the admin's Secret, once OpenSearch has the password that it holds.
                  type: string
                backup:
                  description: The latest backups.
                  type: object
                  properties:
                    lastGoodAt:
                      description: When the last good backup began.
                      type: string
                    lastGoodSnapshot:
                      description: Its name in the repository.
                      type: string
                    lastVerifiedAt:
                      description: When the last backup that passed verification began.
                      type: string
                    lastVerifiedSnapshot:
                      description: Its name in the repository.
                      type: string
                    notGood:
                      description: The latest 1,000 snapshots that have failed, or have not passed verification, until they are deleted.
                      type: array
                      items:
                        type: string
                    collapses:
                      description: Backups that retention keeps because the next backup lacks their data, until you accept the loss.
                      type: array
                      items:
                        type: object
                        required:
                          - snapshot
                          - takenAt
                          - indices
                        properties:
                          snapshot:
                            type: string
                            description: The last backup that holds the data.
                          takenAt:
                            type: string
                            description: When it began.
                          indices:
                            type: array
                            description: Up to ten of the indices whose data the next backup lacks.
                            items:
                              type: string
                          indexCount:
                            description: How many such indices there are, if more than ten.
                            type: integer
                    foreignRepositories:
                      description: Up to 32 repositories that the operator has taken a snapshot in, but that somebody else registered.
                      type: array
                      items:
                        type: string
                    scheduledUntil:
                      description: The operator has handled every scheduled run up to this time.
                      type: string
                    scratchIndices:
                      description: A verification's temporary index may exist.
                      type: boolean
                mounted:
                  description: The repositories that mounted indices read from.
                  type: array
                  items:
                    type: object
                    required:
                      - repository
                      - indices
                    properties:
                      repository:
                        type: string
                        description: The repository's name.
                      location:
                        description: Its type, and where it keeps its files. Absent if it is not registered.
                        type: string
                      indices:
                        type: integer
                        description: How many mounted indices read from it.
                pools:
                  description: The state of each pool.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - nodes
                      - ready
                      - updated
                    properties:
                      name:
                        type: string
                        description: The pool's component.
                      nodes:
                        type: integer
                        description: The nodes that it has.
                      ready:
                        type: integer
                        description: Those that are ready.
                      updated:
                        type: integer
                        description: Those that the rollout has finished with, or need not change.
                      revision:
                        description: The revision that a new pod would run.
                        type: string
                restoredFrom:
                  description: What the operator restored for spec.restoreFrom.
                  type: object
                  properties:
                    snapshot:
                      description: The snapshot that was restored.
                      type: string
                    indices:
                      description: How many indices were restored.
                      type: integer
                    documents:
                      description: How many documents they held, nested ones included.
                      type: integer
                    bytes:
                      description: The size of their primary shards.
                      type: integer
                adoption:
                  description: How far spec.adopt has come. It can be undone until it is Moving.
                  type: string
                  enum:
                    - Checking
                    - TakingOver
                    - Owned
                    - Moving
                    - Complete
                    - GivingBack
                    - Undone
                standby:
                  description: What a standby holds, and whether it has been promoted.
                  type: object
                  required:
                    - since
                  properties:
                    since:
                      type: string
                      description: When the cluster became a standby.
                    snapshot:
                      description: The snapshot whose data it serves, or served when it was promoted.
                      type: string
                    takenAt:
                      description: When that snapshot began. The lag is the time since then.
                      type: string
                    indices:
                      description: How many of its indices were restored.
                      type: integer
                    documents:
                      description: How many documents they hold, nested ones included.
                      type: integer
                    promotedAt:
                      description: When the cluster was promoted. It follows no snapshot after that.
                      type: string
                nodesWithOlderTemplate:
                  description: The nodes whose pods are from an earlier spec or an earlier operator. A restart brings one up to date.
                  type: array
                  items:
                    type: string
                rollout:
                  description: The progress of the change that is being rolled out.
                  type: object
                  required:
                    - done
                    - left
                  properties:
                    done:
                      type: integer
                      description: Nodes that have been restarted, replaced or removed.
                    left:
                      type: integer
                      description: Nodes that have not, or are not back yet.
                    estimatedCompletion:
                      description: When it will end at the pace so far.
                      type: string
                rolloutLimits:
                  description: The operator's limits on rollouts, if it has any.
                  type: object
                  required:
                    - installation
                  properties:
                    installation:
                      type: string
                      description: The namespace of the operator that has these settings.
                    maxConcurrent:
                      description: How many of its clusters may be in a rollout together.
                      type: integer
                    holdAfterRollbacks:
                      description: How many rolled-back clusters make it hold new rollouts.
                      type: integer
                autoscaling:
                  description: The autoscaler's sizes and decisions, for each pool that has a policy.
                  type: array
                  items:
                    type: object
                    required:
                      - pool
                      - decisions
                    properties:
                      pool:
                        type: string
                        description: The pool's component.
                      replicas:
                        description: The pool's size, in place of the spec's.
                        type: integer
                      diskBytes:
                        description: The size of its claims, if that is more than the spec's.
                        type: integer
                      scaledAt:
                        description: When it last changed either. Cool-downs count from here.
                        type: string
                      trend:
                        description: Present while the load requires a change.
                        type: object
                        required:
                          - direction
                          - since
                        properties:
                          direction:
                            type: string
                            enum:
                              - Up
                              - Down
                            description: The direction in which the load requires the pool to scale.
                          since:
                            type: string
                            description: Since when the load has required that without interruption.
                      held:
                        description: Why the autoscaler does not make a change that the load requires.
                        type: string
                      decisions:
                        type: array
                        description: The latest 10 decisions, oldest first.
                        items:
                          type: object
                          required:
                            - time
                            - replicas
                            - applied
                            - message
                          properties:
                            time:
                              type: string
                              description: When it was made.
                            replicas:
                              type: integer
                              description: The number of nodes that it asks for.
                            diskBytes:
                              description: The size of each claim that it asks for.
                              type: integer
                            applied:
                              type: boolean
                              description: False for a recommendation.
                            message:
                              type: string
                              description: The change, with the figures and the targets.
                remoteClusters:
                  description: The state of each entry of spec.remoteClusters.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - state
                      - message
                    properties:
                      name:
                        type: string
                        description: The name of the entry.
                      state:
                        type: string
                        description: Connected or Trusted if all is well, or else the reason why not.
                      message:
                        type: string
                        description: The same in a sentence.
                      address:
                        description: What the nodes dial.
                        type: string
                allowRemoteClusters:
                  description: The state of each entry of spec.allowRemoteClusters.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - state
                      - message
                    properties:
                      name:
                        type: string
                        description: The name of the entry.
                      state:
                        type: string
                        description: Connected or Trusted if all is well, or else the reason why not.
                      message:
                        type: string
                        description: The same in a sentence.
                conditions:
                  description: Ready, Reconciling and Stalled, and any warning that holds.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: Ready, Reconciling, Stalled, or the name of a warning.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, in one CamelCase word.
                      message:
                        type: string
                        description: The reason in full, and what to do.
                      observedGeneration:
                        type: integer
                        description: The generation of the spec that it describes.
                      lastTransitionTime:
                        type: string
                        description: When its status last changed.
                record:
                  description: The operator's internal state. Do not edit it.
                  type: object
                  required:
                    - sequence
                    - jobs
                    - retries
                    - applied
                    - settings
                    - undo
                    - returning
                    - good
                  properties:
                    sequence:
                      type: integer
                      description: The last number given to a Job or a disruption.
                    jobs:
                      type: array
                      description: The Jobs in progress.
                      items:
                        type: object
                        required:
                          - name
                          - lane
                          - operation
                          - input
                          - key
                          - worker
                          - createdAt
                        properties:
                          name:
                            type: string
                            description: The name of the Job and of its ConfigMap.
                          lane:
                            type: string
                            description: A group of Jobs that run one at a time. Only observers overlap.
                          operation:
                            type: string
                            description: What the worker does.
                          input:
                            type: object
                            description: The operation's input.
                            x-kubernetes-preserve-unknown-fields: true
                          key:
                            type: string
                            description: Identifies what the Job is for. The operator cancels the Job when the key changes.
                          retryKey:
                            description: Failures count against this, even after the key changes.
                            type: string
                          worker:
                            type: string
                            description: A digest of the worker settings and credentials that it runs with.
                          createdAt:
                            type: string
                            description: When the operator decided to run it.
                          withdrawnAt:
                            description: When the operator cancelled it.
                            type: string
                    retries:
                      type: object
                      description: For each lane, the last failure.
                      additionalProperties:
                        type: object
                        required:
                          - reason
                          - message
                          - key
                          - worker
                          - count
                          - notBefore
                        properties:
                          reason:
                            type: string
                            description: One CamelCase word, as in a condition.
                          message:
                            type: string
                            description: What is wrong or awaited, and what to do.
                          stalled:
                            description: Waiting alone is unlikely to end this.
                            type: boolean
                          key:
                            type: string
                            description: What the Job was for.
                          worker:
                            type: string
                            description: A digest of the worker settings and credentials that it ran with.
                          count:
                            type: integer
                            description: How many attempts have failed in a row.
                          notBefore:
                            type: string
                            description: The time of the next attempt.
                    applied:
                      type: object
                      description: For each operation, the key of its last success.
                      additionalProperties:
                        type: string
                    settings:
                      type: array
                      description: The cluster settings that the operator has set from the spec.
                      items:
                        type: string
                    settingsWatch:
                      description: How the operator watches those settings for drift.
                      type: object
                      required:
                        - since
                      properties:
                        since:
                          type: integer
                          description: Reports of drift from before this number in the sequence are ignored.
                        marks:
                          description: A digest of each setting that OpenSearch does not return as it was sent.
                          type: object
                          additionalProperties:
                            type: string
                        drifted:
                          description: The settings that somebody has changed.
                          type: array
                          items:
                            type: string
                        repairs:
                          description: The latest repairs, which delay the next one.
                          type: object
                          required:
                            - keys
                            - count
                            - notBefore
                          properties:
                            keys:
                              type: array
                              description: The settings that were put back.
                              items:
                                type: string
                            count:
                              type: integer
                              description: How many repairs have followed each other closely.
                            notBefore:
                              type: string
                              description: When these settings may be put back again.
                    undo:
                      type: object
                      required:
                        - excluded
                        - votes
                        - othersVotes
                      description: The temporary changes that the operator has made in OpenSearch.
                      properties:
                        excluded:
                          type: array
                          description: Nodes that the operator has added to the allocation exclusions.
                          items:
                            type: string
                        votes:
                          type: array
                          description: Nodes whose vote the operator has excluded.
                          items:
                            type: string
                        othersVotes:
                          type: array
                          description: Voting exclusions that others made, to be put back because OpenSearch can only clear all at once.
                          items:
                            type: string
                        allocation:
                          description: Present while the operator has limited allocation to primaries.
                          type: object
                          properties:
                            prior:
                              description: The transient value to put back, if there was one.
                              type: string
                        steering:
                          description: Present while the operator steers searches away from a node with routing weights.
                          type: object
                          properties:
                            awareness:
                              description: The transient awareness attributes that the operator has set.
                              type: string
                            prior:
                              description: The transient value to put back, if there was one.
                              type: string
                    restoredAt:
                      description: When the last restore ended. Declared indices are then written again.
                      type: string
                    overwrittenAt:
                      description: When the last restore of the security index or global state ended.
                      type: string
                    disruption:
                      description: The disruption in progress.
                      type: object
                      required:
                        - id
                        - action
                        - pool
                        - nodes
                        - job
                        - retire
                        - stage
                      properties:
                        id:
                          type: integer
                          description: Its number in the sequence.
                        action:
                          type: string
                          enum:
                            - Restart
                            - Replace
                            - Remove
                          description: Restart deletes the pod, Replace also deletes its claim, and Remove shrinks the pool.
                        pool:
                          type: string
                          description: The nodes' pool.
                        nodes:
                          type: array
                          description: One node, a batch from one zone, or the victims of a drill.
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                description: The node's name.
                              podUid:
                                description: Its pod's UID.
                                type: string
                              claimUid:
                                description: Its claim's UID.
                                type: string
                              firstPodUid:
                                description: On a hostPath, the UID of its first pod on its Kubernetes node.
                                type: string
                        job:
                          type: string
                          enum:
                            - restart
                            - drain
                            - drill
                            - none
                          description: The Job that must permit it; a repair needs none.
                        request:
                          description: The UID of the OpenSearchOperation that asks for it.
                          type: string
                        retire:
                          type: boolean
                          description: The node leaves the voting configuration first.
                        keepsVolume:
                          description: The node is drained although it keeps its volume.
                          type: boolean
                        move:
                          description: The node's machine is marked for removal, or has been deleted.
                          type: boolean
                        ontoMarked:
                          description: For lack of other room, its shards may go to other marked machines.
                          type: boolean
                        stage:
                          type: string
                          enum:
                            - Preparing
                            - Spending
                            - Revoking
                            - Spent
                          description: Preparing awaits a permit, Spending uses it, Revoking invalidates it, and Spent awaits the deletion.
                        permit:
                          description: The permit that the Job issued.
                          type: object
                          required:
                            - issuedAt
                            - members
                          properties:
                            issuedAt:
                              type: string
                              description: When the worker read the cluster state.
                            members:
                              type: array
                              description: The members that it saw.
                              items:
                                type: object
                                required:
                                  - name
                                  - podUid
                                properties:
                                  name:
                                    type: string
                                    description: The node's name, which is its pod's.
                                  podUid:
                                    type: string
                                    description: The UID of the pod that it runs in.
                            outage:
                              description: What will be unavailable meanwhile.
                              type: string
                    returning:
                      type: array
                      description: Restarted nodes that have not rejoined yet.
                      items:
                        type: object
                        required:
                          - name
                          - until
                        properties:
                          name:
                            type: string
                            description: The node's name.
                          podUid:
                            description: The UID of the pod that was deleted.
                            type: string
                          until:
                            type: string
                            description: When the operator resumes allocation even if the node has not returned.
                    outage:
                      description: What is unavailable until they do.
                      type: string
                    good:
                      type: object
                      description: For each pool, the last revision on which a node joined.
                      additionalProperties:
                        type: string
                    failed:
                      description: The revision that was rolled back.
                      type: object
                      required:
                        - pool
                        - revision
                        - generation
                        - message
                      properties:
                        pool:
                          type: string
                          description: The canary's pool.
                        revision:
                          type: string
                          description: The revision on which it did not rejoin.
                        generation:
                          type: integer
                          description: The generation of the spec; the next one tries again.
                        message:
                          type: string
                          description: The cause.
                    hosts:
                      description: For each node on a hostPath, the Kubernetes node that has its data.
                      type: object
                      additionalProperties:
                        type: object
                        required:
                          - name
                          - firstPodUid
                        properties:
                          name:
                            type: string
                            description: The name of the Kubernetes node.
                          firstPodUid:
                            type: string
                            description: The UID of the first pod that ran there.
                    temporaryNodes:
                      description: The pools that have one more node than they ask for, to make room for a move.
                      type: object
                      additionalProperties:
                        type: string
                        enum:
                          - Needed
                          - Leaving
                    restoring:
                      description: The id of a restore that has begun, and has not yet ended and cleaned up.
                      type: string
                    suspects:
                      description: The UIDs of pods that had not been ready when a rollback ended.
                      type: array
                      items:
                        type: string
                    recovering:
                      description: The rejoin deadline of the last stopped node, during recovery.
                      type: string
                    rollout:
                      description: The pace of the change in progress.
                      type: object
                      required:
                        - startedAt
                        - lastAt
                        - nodes
                      properties:
                        startedAt:
                          type: string
                          description: When the first node was stopped.
                        lastAt:
                          type: string
                          description: When the latest node was stopped.
                        nodes:
                          type: integer
                          description: How many nodes have been stopped.
                    rolloutSlot:
                      description: Where the rollout stands among those of the installation's clusters.
                      type: object
                      required:
                        - state
                        - since
                      properties:
                        state:
                          type: string
                          enum:
                            - Waiting
                            - Claimed
                            - Held
                          description: Waiting is in the queue, Claimed checks that a slot is still free, and Held may stop nodes.
                        since:
                          type: string
                          description: When it asked for a slot, or last got one. The queue is in this order.
                    rolledBack:
                      description: A change was rolled back, and no later one has reached every node.
                      type: boolean
              default: {}
