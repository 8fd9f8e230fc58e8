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
                - rule: "(has(self.opensearchCluster) ? has(oldSelf.opensearchCluster) && self.opensearchCluster == oldSelf.opensearchCluster : !has(oldSelf.opensearchCluster)) && (has(self.requester) ? has(oldSelf.requester) && self.requester == oldSelf.requester : !has(oldSelf.requester)) && (has(self.reason) ? has(oldSelf.reason) && self.reason == oldSelf.reason : !has(oldSelf.reason)) && (has(self.type) ? has(oldSelf.type) && self.type == oldSelf.type : !has(oldSelf.type)) && (has(self.pool) ? has(oldSelf.pool) && self.pool == oldSelf.pool : !has(oldSelf.pool)) && (has(self.node) ? has(oldSelf.node) && self.node == oldSelf.node : !has(oldSelf.node)) && (has(self.waive) ? has(oldSelf.waive) && self.waive == oldSelf.waive : !has(oldSelf.waive)) && (has(self.forceMerge) ? has(oldSelf.forceMerge) && self.forceMerge == oldSelf.forceMerge : !has(oldSelf.forceMerge)) && (has(self.rotateCertificates) ? has(oldSelf.rotateCertificates) && self.rotateCertificates == oldSelf.rotateCertificates : !has(oldSelf.rotateCertificates)) && (has(self.drill) ? has(oldSelf.drill) && self.drill == oldSelf.drill : !has(oldSelf.drill)) && (has(self.snapshots) ? has(oldSelf.snapshots) && self.snapshots == oldSelf.snapshots : !has(oldSelf.snapshots))"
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
                      description: "Diagnose: what is wrong with the cluster, and what to do."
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
              default: {}
