# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchsnapshots.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpenSearchSnapshot
    plural: opensearchsnapshots
    singular: opensearchsnapshot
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
        - name: Repository
          type: string
          jsonPath: .spec.repository
        - name: Snapshot
          type: string
          jsonPath: .status.snapshot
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
          description: One snapshot of an OpenSearch cluster. Deleting this resource leaves the snapshot in its repository.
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
                - repository
              x-kubernetes-validations:
                - rule: "(has(self.opensearchCluster) ? has(oldSelf.opensearchCluster) && self.opensearchCluster == oldSelf.opensearchCluster : !has(oldSelf.opensearchCluster)) && (has(self.requester) ? has(oldSelf.requester) && self.requester == oldSelf.requester : !has(oldSelf.requester)) && (has(self.reason) ? has(oldSelf.reason) && self.reason == oldSelf.reason : !has(oldSelf.reason)) && (has(self.repository) ? has(oldSelf.repository) && self.repository == oldSelf.repository : !has(oldSelf.repository)) && (has(self.indices) ? has(oldSelf.indices) && self.indices == oldSelf.indices : !has(oldSelf.indices)) && (has(self.verification) ? has(oldSelf.verification) && self.verification == oldSelf.verification : !has(oldSelf.verification)) && (has(self.scheduled) ? has(oldSelf.scheduled) && self.scheduled == oldSelf.scheduled : !has(oldSelf.scheduled))"
                  message: "cannot change: delete it and create another"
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
                scheduled:
                  default: false
                  description: It counts as a run of the cluster's spec.backup, whose retention then applies to it.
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
                snapshot:
                  description: Its name in the repository.
                  type: string
                takenAt:
                  description: When OpenSearch began it. Set once every shard is in the repository.
                  type: string
                indices:
                  description: How many indices it holds.
                  type: integer
                documents:
                  description: How many documents its open indices held as it began, nested ones included.
                  type: integer
                bytes:
                  description: The size of its primary shards. It may share files with other snapshots.
                  type: integer
                clusterUUID:
                  description: The cluster that it was taken of.
                  type: string
                deletedAt:
                  description: When the operator found that the repository no longer has it.
                  type: string
                verified:
                  description: Set once it has passed verification.
                  type: object
                  required:
                    - indices
                    - documents
                  properties:
                    indices:
                      type: integer
                      description: How many indices were restored and searched.
                    documents:
                      type: integer
                      description: How many documents they held.
                pruned:
                  description: How many earlier snapshots retention then deleted.
                  type: integer
              default: {}
