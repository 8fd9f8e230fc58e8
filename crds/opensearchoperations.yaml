# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchoperations.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpenSearchOperation
    plural: opensearchoperations
    singular: opensearchoperation
    categories:
      - opensearch
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.opensearchCluster.name
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Progress
          type: string
          jsonPath: .status.progress
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A one-off action on an OpenSearch cluster. Deleting it cancels it.
          required:
            - spec
          x-kubernetes-validations: []
          properties:
            metadata:
              type: object
            spec:
              description: What is asked for.
              type: object
              required:
                - opensearchCluster
                - type
              x-kubernetes-validations:
                - rule: "(has(self.opensearchCluster) ? has(oldSelf.opensearchCluster) && self.opensearchCluster == oldSelf.opensearchCluster : !has(oldSelf.opensearchCluster)) && (has(self.requester) ? has(oldSelf.requester) && self.requester == oldSelf.requester : !has(oldSelf.requester)) && (has(self.reason) ? has(oldSelf.reason) && self.reason == oldSelf.reason : !has(oldSelf.reason)) && (has(self.type) ? has(oldSelf.type) && self.type == oldSelf.type : !has(oldSelf.type)) && (has(self.pool) ? has(oldSelf.pool) && self.pool == oldSelf.pool : !has(oldSelf.pool)) && (has(self.node) ? has(oldSelf.node) && self.node == oldSelf.node : !has(oldSelf.node)) && (has(self.waive) ? has(oldSelf.waive) && self.waive == oldSelf.waive : !has(oldSelf.waive)) && (has(self.forceMerge) ? has(oldSelf.forceMerge) && self.forceMerge == oldSelf.forceMerge : !has(oldSelf.forceMerge)) && (has(self.rotateCertificates) ? has(oldSelf.rotateCertificates) && self.rotateCertificates == oldSelf.rotateCertificates : !has(oldSelf.rotateCertificates)) && (has(self.drill) ? has(oldSelf.drill) && self.drill == oldSelf.drill : !has(oldSelf.drill)) && (has(self.snapshots) ? has(oldSelf.snapshots) && self.snapshots == oldSelf.snapshots : !has(oldSelf.snapshots)) && (has(self.rehearseUpgrade) ? has(oldSelf.rehearseUpgrade) && self.rehearseUpgrade == oldSelf.rehearseUpgrade : !has(oldSelf.rehearseUpgrade))"
                  message: "cannot change: delete it and create another"
                - rule: "(has(self.pool) ? 1 : 0) + (has(self.node) ? 1 : 0) <= 1"
                  message: set only one of pool, node
                - rule: '!has(self.pool) || self.type in ["Restart"]'
                  message: applies only to the type Restart
                  fieldPath: .pool
                - rule: "!has(self.node) || self.type in ['Restart', 'Replace'] || (has(self.drill) && self.drill.target == 'DataNode')"
                  message: applies only to the type Restart or Replace, or to a DataNode drill
                  fieldPath: .node
                - rule: '!has(self.waive) || self.type in ["Restart","Replace","Drill"]'
                  message: applies only to the type Restart or Replace or Drill
                  fieldPath: .waive
                - rule: "!has(self.waive) || self.type != 'Replace' || self.waive.all(rule, rule in [\"EveryNodePresent\",\"ShardsRecovered\",\"OutsideMaintenanceWindow\"])"
                  message: the type Replace can waive only EveryNodePresent, ShardsRecovered, OutsideMaintenanceWindow
                  fieldPath: .waive
                - rule: "!has(self.waive) || self.type != 'Drill' || self.waive.all(rule, rule in [\"OutsideMaintenanceWindow\"])"
                  message: the type Drill can waive only OutsideMaintenanceWindow
                  fieldPath: .waive
                - rule: '!has(self.forceMerge) || self.type in ["ForceMerge"]'
                  message: applies only to the type ForceMerge
                  fieldPath: .forceMerge
                - rule: '!has(self.rotateCertificates) || self.type in ["RotateCertificates"]'
                  message: applies only to the type RotateCertificates
                  fieldPath: .rotateCertificates
                - rule: '!has(self.drill) || self.type in ["Drill"]'
                  message: applies only to the type Drill
                  fieldPath: .drill
                - rule: has(self.node) || self.type != 'Replace'
                  message: is required by the type Replace
                  fieldPath: .node
                - rule: has(self.forceMerge) || self.type != 'ForceMerge'
                  message: is required by the type ForceMerge
                  fieldPath: .forceMerge
                - rule: has(self.drill) || self.type != 'Drill'
                  message: is required by the type Drill
                  fieldPath: .drill
                - rule: '!has(self.rehearseUpgrade) || self.type in ["RehearseUpgrade"]'
                  message: applies only to the type RehearseUpgrade
                  fieldPath: .rehearseUpgrade
                - rule: has(self.rehearseUpgrade) || self.type != 'RehearseUpgrade'
                  message: is required by the type RehearseUpgrade
                  fieldPath: .rehearseUpgrade
                - rule: '!has(self.snapshots) || self.type in ["ListSnapshots","DeleteSnapshot"]'
                  message: applies only to the type ListSnapshots or DeleteSnapshot
                  fieldPath: .snapshots
                - rule: has(self.snapshots) || self.type != 'ListSnapshots'
                  message: is required by the type ListSnapshots
                  fieldPath: .snapshots
                - rule: self.type != 'DeleteSnapshot' || (has(self.snapshots) && has(self.snapshots.name))
                  message: is required, with a name, by the type DeleteSnapshot
                  fieldPath: .snapshots
              properties:
                opensearchCluster:
                  type: object
                  required:
                    - name
                  description: The cluster, which must be in the same namespace.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: The name of the OpenSearchCluster.
                requester:
                  description: Who asks. The HTTP API fills it in; otherwise it is unchecked.
                  type: string
                  maxLength: 512
                reason:
                  description: Why, for the record.
                  type: string
                  maxLength: 1024
                ttlSecondsAfterFinished:
                  description: "How long this resource is kept once it is Complete or Failed. Default: until you delete it."
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                type:
                  type: string
                  enum:
                    - Restart
                    - Replace
                    - RetryFailedShards
                    - ForceMerge
                    - RotateCertificates
                    - Diagnose
                    - Drill
                    - Promote
                    - ListSnapshots
                    - DeleteSnapshot
                    - RehearseUpgrade
                  description: What to do.
                pool:
                  description: "Restart: only the nodes of this component."
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                node:
                  description: "Restart, Replace or a DataNode drill: only this node, by its pod's name."
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                waive:
                  description: Safety rules to skip, by the names that status shows.
                  maxItems: 8
                  type: array
                  items:
                    type: string
                    enum:
                      - EveryNodePresent
                      - EveryShardAlive
                      - ShardsRecovered
                      - KeepLastCopy
                      - KeepQuorum
                      - OutsideMaintenanceWindow
                      - RolloutQueued
                forceMerge:
                  description: For the type ForceMerge.
                  type: object
                  required:
                    - indices
                  x-kubernetes-validations:
                    - rule: "(has(self.maxSegments) ? 1 : 0) + (has(self.onlyExpungeDeletes) ? 1 : 0) <= 1"
                      message: set only one of maxSegments, onlyExpungeDeletes
                  properties:
                    indices:
                      minItems: 1
                      maxItems: 100
                      type: array
                      description: Names or patterns of the indices.
                      items:
                        type: string
                        maxLength: 255
                        pattern: ^[^,/\\?"<>|# _][^,/\\?"<>|# ]*$
                    maxSegments:
                      description: "Segments to leave in each shard. Default: as OpenSearch sees fit."
                      type: integer
                      minimum: 1
                    onlyExpungeDeletes:
                      description: Merge only segments that hold deleted documents.
                      type: boolean
                rotateCertificates:
                  description: For the type RotateCertificates.
                  type: object
                  properties:
                    ca:
                      default: false
                      description: Replace the generated CA too, and not only the certificates that it signed.
                      type: boolean
                drill:
                  description: For the type Drill. The cluster must set spec.allowDrills.
                  type: object
                  required:
                    - target
                  x-kubernetes-validations:
                    - rule: has(self.zone) == (self.target == 'Zone')
                      message: zone and the target Zone go together
                  properties:
                    target:
                      type: string
                      enum:
                        - DataNode
                        - ElectedManager
                        - Zone
                        - AllNodes
                      description: What is killed.
                    zone:
                      description: "With the target Zone: which one."
                      type: string
                      minLength: 1
                      maxLength: 63
                    timeout:
                      default: 10m
                      description: How long all nodes may take to rejoin and turn the cluster green.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      x-kubernetes-validations:
                        - rule: self.matches('[1-9]')
                          message: must be longer than zero
                        - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                          message: must be at most 999999h
                          optionalOldSelf: true
                snapshots:
                  description: For the types ListSnapshots and DeleteSnapshot.
                  type: object
                  required:
                    - repository
                  properties:
                    repository:
                      type: string
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      description: The repository.
                    name:
                      description: The snapshot to delete, or the only one to list.
                      type: string
                      maxLength: 300
                      pattern: ^[a-z0-9][-a-z0-9_.:+@]*$
                rehearseUpgrade:
                  description: For the type RehearseUpgrade.
                  type: object
                  required:
                    - version
                  properties:
                    version:
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}$')
                          message: must be an exact version, such as 3.5.0
                        - rule: "!self.matches('^([01]|2[.]([0-9]|1[0-8]))[.]')"
                          message: must be 2.19.0 or later
                      description: The exact version of OpenSearch to try.
                    repository:
                      description: "For the snapshot. Default: spec.backup's, or the only one declared."
                      type: string
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                    indices:
                      description: The indices and data streams to try, chosen as for a restore.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 255
                        pattern: ^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                    queries:
                      description: Searches whose results must be the same under both versions.
                      maxItems: 50
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - index
                          - body
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: What the report calls it.
                          index:
                            type: string
                            maxLength: 255
                            pattern: ^[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$
                            description: The index, alias, data stream or * pattern to search.
                          body:
                            type: object
                            description: The body of the search request.
                            x-kubernetes-preserve-unknown-fields: true
                    imageTag:
                      description: "The new image's tag, with or without a digest. Default: the cluster's, with the version replaced."
                      type: string
                      maxLength: 200
                      pattern: ^\w[-\w.]{0,127}(@sha256:[0-9a-f]{64})?$
                    resources:
                      description: "CPU and memory of a copy's one node. Default: those of a data node."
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
                    timeout:
                      default: 6h
                      description: How long the whole rehearsal may take.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      x-kubernetes-validations:
                        - rule: self.matches('[1-9]')
                          message: must be longer than zero
                        - rule: (oldSelf.hasValue() && oldSelf.value() == self) || (!self.matches('(^|[a-z])[1-9][0-9]{6,}h') && duration(self) <= duration('999999h'))
                          message: must be at most 999999h
                          optionalOldSelf: true
                    keep:
                      description: Keep the last copy until this operation is deleted.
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
                  description: How far it has come.
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Complete
                    - Failed
                message:
                  description: What it is waiting for or doing, or how it ended.
                  type: string
                startTime:
                  description: When it left the queue and started.
                  type: string
                completionTime:
                  description: When it became Complete or Failed.
                  type: string
                jobs:
                  description: Its latest 50 Jobs, oldest first.
                  type: array
                  items:
                    type: string
                earlierJobs:
                  description: How many Jobs it had before those.
                  type: integer
                conditions:
                  description: Ready, Reconciling and Stalled; at the end also Complete or Failed.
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
                progress:
                  description: Nodes that are done out of all, such as 2/3.
                  type: string
                targets:
                  description: The nodes that it disrupts, as they were when it started.
                  type: array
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
                result:
                  description: What it found or measured.
                  type: object
                  properties:
                    findings:
                      description: "Diagnose: what is wrong with the cluster, and what to do. RehearseUpgrade: why it failed."
                      type: array
                      items:
                        type: string
                    segmentsBefore:
                      description: "ForceMerge: the segments of all copies before."
                      type: integer
                    segmentsAfter:
                      description: "ForceMerge: the segments of all copies after."
                      type: integer
                    secondsToElect:
                      description: "Drill: from the kill until a manager was elected, if it was killed."
                      type: number
                    secondsToRecover:
                      description: "Drill: from the kill until every node was back and health green."
                      type: number
                    snapshots:
                      description: "ListSnapshots: what the repository holds, oldest first."
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            description: Its name in the repository.
                          state:
                            description: OpenSearch's state, such as SUCCESS or PARTIAL.
                            type: string
                          takenAt:
                            description: When OpenSearch began it.
                            type: string
                          takenBy:
                            description: What requested it.
                            type: string
                            enum:
                              - schedule
                              - upgrade
                              - request
                              - other
                          clusterUUID:
                            description: The UUID of the cluster of which the operator took it.
                            type: string
                          indices:
                            description: How many indices it holds.
                            type: integer
                          indexNames:
                            description: Their names. Older entries of a long list omit them.
                            type: array
                            items:
                              type: string
                          documents:
                            description: How many documents they held as it began, if the operator counted them.
                            type: integer
                          bytes:
                            description: The bytes that a restore writes. Older entries of a long list omit them.
                            type: integer
                          verification:
                            description: The verification result, if known.
                            type: string
                            enum:
                              - passed
                              - pending
                              - failed
                          latest:
                            description: A restore of _latest with the default indices would choose it.
                            type: boolean
                          problem:
                            description: Why it cannot be read, or what it lacks.
                            type: string
                    warnings:
                      description: "RehearseUpgrade: archived settings, deprecations and the like."
                      type: array
                      items:
                        type: string
                    notProven:
                      description: "RehearseUpgrade: what a pass does not prove."
                      type: array
                      items:
                        type: string
                    rehearsal:
                      description: "RehearseUpgrade: how far it has come, and its counts and digests."
                      type: object
                      required:
                        - from
                      properties:
                        from:
                          type: string
                          description: The version that the cluster ran.
                        refusal:
                          description: Why the operator would refuse the upgrade itself.
                          type: string
                        snapshot:
                          description: The snapshot that both copies are restored from.
                          type: string
                        bytes:
                          description: Its size.
                          type: integer
                        copy:
                          description: The OpenSearchCluster that is, or last was, the copy.
                          type: string
                        before:
                          description: The snapshot under the old version.
                          type: object
                          required:
                            - indices
                            - queries
                            - archived
                            - deprecations
                          properties:
                            stateError:
                              description: Why settings, templates, pipelines and scripts could not be restored.
                              type: string
                            indices:
                              type: array
                              description: Each index. One that the copy has created itself has only a name.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The index or data stream.
                                  documents:
                                    description: How many documents a search finds in it.
                                    type: integer
                                  error:
                                    description: Why it could not be restored.
                                    type: string
                            queries:
                              type: array
                              description: Each query.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The query's name.
                                  total:
                                    description: How many documents matched, as far as the query counts them.
                                    type: integer
                                  hits:
                                    description: A digest of the returned hits, without their order and scores.
                                    type: string
                                  order:
                                    description: A digest of their order.
                                    type: string
                                  aggregations:
                                    description: A digest of the aggregations and suggestions.
                                    type: string
                                  error:
                                    description: How it failed.
                                    type: string
                            archived:
                              type: array
                              description: The cluster and index settings that this version does not have.
                              items:
                                type: string
                            deprecations:
                              type: array
                              description: OpenSearch's deprecation warnings.
                              items:
                                type: string
                        after:
                          description: The snapshot under the new version.
                          type: object
                          required:
                            - indices
                            - queries
                            - archived
                            - deprecations
                          properties:
                            stateError:
                              description: Why settings, templates, pipelines and scripts could not be restored.
                              type: string
                            indices:
                              type: array
                              description: Each index. One that the copy has created itself has only a name.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The index or data stream.
                                  documents:
                                    description: How many documents a search finds in it.
                                    type: integer
                                  error:
                                    description: Why it could not be restored.
                                    type: string
                            queries:
                              type: array
                              description: Each query.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The query's name.
                                  total:
                                    description: How many documents matched, as far as the query counts them.
                                    type: integer
                                  hits:
                                    description: A digest of the returned hits, without their order and scores.
                                    type: string
                                  order:
                                    description: A digest of their order.
                                    type: string
                                  aggregations:
                                    description: A digest of the aggregations and suggestions.
                                    type: string
                                  error:
                                    description: How it failed.
                                    type: string
                            archived:
                              type: array
                              description: The cluster and index settings that this version does not have.
                              items:
                                type: string
                            deprecations:
                              type: array
                              description: OpenSearch's deprecation warnings.
                              items:
                                type: string
              default: {}
