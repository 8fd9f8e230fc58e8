# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchrestores.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpenSearchRestore
    plural: opensearchrestores
    singular: opensearchrestore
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
          jsonPath: .spec.snapshot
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
          description: One restore of indices from a snapshot into an OpenSearch cluster.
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
                - snapshot
              x-kubernetes-validations:
                - rule: "(has(self.opensearchCluster) ? has(oldSelf.opensearchCluster) && self.opensearchCluster == oldSelf.opensearchCluster : !has(oldSelf.opensearchCluster)) && (has(self.requester) ? has(oldSelf.requester) && self.requester == oldSelf.requester : !has(oldSelf.requester)) && (has(self.reason) ? has(oldSelf.reason) && self.reason == oldSelf.reason : !has(oldSelf.reason)) && (has(self.repository) ? has(oldSelf.repository) && self.repository == oldSelf.repository : !has(oldSelf.repository)) && (has(self.snapshot) ? has(oldSelf.snapshot) && self.snapshot == oldSelf.snapshot : !has(oldSelf.snapshot)) && (has(self.indices) ? has(oldSelf.indices) && self.indices == oldSelf.indices : !has(oldSelf.indices)) && (has(self.renamePattern) ? has(oldSelf.renamePattern) && self.renamePattern == oldSelf.renamePattern : !has(oldSelf.renamePattern)) && (has(self.renameReplacement) ? has(oldSelf.renameReplacement) && self.renameReplacement == oldSelf.renameReplacement : !has(oldSelf.renameReplacement)) && (has(self.replaceExisting) ? has(oldSelf.replaceExisting) && self.replaceExisting == oldSelf.replaceExisting : !has(oldSelf.replaceExisting)) && (has(self.inPlace) ? has(oldSelf.inPlace) && self.inPlace == oldSelf.inPlace : !has(oldSelf.inPlace)) && (has(self.manageWithIsm) ? has(oldSelf.manageWithIsm) && self.manageWithIsm == oldSelf.manageWithIsm : !has(oldSelf.manageWithIsm)) && (has(self.includeAliases) ? has(oldSelf.includeAliases) && self.includeAliases == oldSelf.includeAliases : !has(oldSelf.includeAliases)) && (has(self.includeGlobalState) ? has(oldSelf.includeGlobalState) && self.includeGlobalState == oldSelf.includeGlobalState : !has(oldSelf.includeGlobalState)) && (has(self.searchable) ? has(oldSelf.searchable) && self.searchable == oldSelf.searchable : !has(oldSelf.searchable))"
                  message: "cannot change: delete it and create another"
                - rule: has(self.renamePattern) == has(self.renameReplacement)
                  message: set both renamePattern and renameReplacement, or neither
                - rule: "!has(self.inPlace) || !self.inPlace || self.replaceExisting"
                  message: inPlace needs replaceExisting
                - rule: "!has(self.searchable) || !self.searchable || !self.includeGlobalState"
                  message: "searchable mounts only indices: restore the global state in another OpenSearchRestore"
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
                searchable:
                  description: Mount the indices read-only on warm nodes. The snapshot then stays their only copy.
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
              default: {}
