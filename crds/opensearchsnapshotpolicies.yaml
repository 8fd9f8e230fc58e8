# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchsnapshotpolicies.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpensearchSnapshotPolicy
    plural: opensearchsnapshotpolicies
    singular: opensearchsnapshotpolicy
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
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A Snapshot Management policy. It needs the index-management plugin.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.spec.opensearchCluster.name == oldSelf.spec.opensearchCluster.name
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.opensearchCluster.name
            - rule: "(has(self.spec.policyName) ? self.spec.policyName : self.metadata.name) == (has(oldSelf.spec.policyName) ? oldSelf.spec.policyName : oldSelf.metadata.name)"
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.policyName
          properties:
            metadata:
              type: object
            spec:
              description: What is asked for.
              type: object
              required:
                - opensearchCluster
                - creation
                - snapshotConfig
              properties:
                opensearchCluster:
                  type: object
                  required:
                    - name
                  description: The OpenSearchCluster, in this namespace.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: Its name.
                policyName:
                  description: "The name in OpenSearch. Default: metadata.name."
                  type: string
                  maxLength: 255
                  pattern: ^\.?[^-+_<*,/\\.\s](\.?[^*,/\\.\t\n\r])*\.?$
                description:
                  description: What it is for.
                  x-kubernetes-preserve-unknown-fields: true
                enabled:
                  description: "Whether it runs. Default: true."
                  type: boolean
                creation:
                  type: object
                  required:
                    - schedule
                  description: Taking snapshots.
                  properties:
                    schedule:
                      type: object
                      required:
                        - cron
                      description: When to take one.
                      properties:
                        cron:
                          type: object
                          required:
                            - expression
                            - timezone
                          description: The schedule.
                          properties:
                            expression:
                              description: Five fields, as in crontab.
                              x-kubernetes-preserve-unknown-fields: true
                            timezone:
                              description: Such as UTC or Europe/Paris.
                              x-kubernetes-preserve-unknown-fields: true
                    timeLimit:
                      description: How long it may take, such as 1h.
                      x-kubernetes-preserve-unknown-fields: true
                deletion:
                  description: Deleting snapshots.
                  type: object
                  properties:
                    schedule:
                      description: "When to check for snapshots to delete. Default: as for creation."
                      type: object
                      required:
                        - cron
                      properties:
                        cron:
                          type: object
                          required:
                            - expression
                            - timezone
                          description: The schedule.
                          properties:
                            expression:
                              description: Five fields, as in crontab.
                              x-kubernetes-preserve-unknown-fields: true
                            timezone:
                              description: Such as UTC or Europe/Paris.
                              x-kubernetes-preserve-unknown-fields: true
                    timeLimit:
                      description: How long it may take, such as 1h.
                      x-kubernetes-preserve-unknown-fields: true
                    deleteCondition:
                      description: Which snapshots are deleted.
                      type: object
                      properties:
                        maxAge:
                          description: Delete snapshots older than this, such as 14d.
                          x-kubernetes-preserve-unknown-fields: true
                        maxCount:
                          description: Keep no more than this many.
                          type: integer
                        minCount:
                          description: Keep at least this many.
                          type: integer
                snapshotConfig:
                  type: object
                  required:
                    - repository
                  description: What goes into a snapshot, and where.
                  properties:
                    repository:
                      description: The repository.
                      x-kubernetes-preserve-unknown-fields: true
                    indices:
                      description: Index patterns, separated by commas.
                      x-kubernetes-preserve-unknown-fields: true
                    dateFormat:
                      description: The form of the date in a snapshot's name.
                      x-kubernetes-preserve-unknown-fields: true
                    dateFormatTimezone:
                      description: The time zone of that date.
                      x-kubernetes-preserve-unknown-fields: true
                    ignoreUnavailable:
                      description: Skip missing and closed indices.
                      type: boolean
                    includeGlobalState:
                      description: Include the cluster state.
                      type: boolean
                    partial:
                      description: Allow a snapshot that lacks shards.
                      type: boolean
                    metadata:
                      description: Notes of your own on each snapshot.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                notification:
                  description: Whom to tell.
                  type: object
                  required:
                    - channel
                  properties:
                    channel:
                      type: object
                      required:
                        - id
                      description: The notification channel.
                      properties:
                        id:
                          description: Its id.
                          x-kubernetes-preserve-unknown-fields: true
                    conditions:
                      description: When to send a message.
                      type: object
                      properties:
                        creation:
                          description: When a snapshot is made.
                          type: boolean
                        deletion:
                          description: When one is deleted.
                          type: boolean
                        failure:
                          description: When either fails.
                          type: boolean
                adoptExisting:
                  description: Take the object over if it exists and somebody else made it.
                  type: boolean
                deletionPolicy:
                  default: Delete
                  description: Whether the object in OpenSearch outlives this resource.
                  type: string
                  enum:
                    - Retain
                    - Delete
            status:
              description: What the operator has observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                  default: -1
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
                sync:
                  description: The operator's internal state. Do not edit it.
                  type: object
                  required:
                    - owned
                    - job
                    - at
                    - clusterUUID
                    - revision
                    - failures
                  properties:
                    owned:
                      type: boolean
                      description: Whether the operator has made or adopted the object.
                    mark:
                      description: A digest of the object after the sync. A different digest means drift.
                      type: string
                    createdAt:
                      description: The creation date of an index or data stream. Once it is set, a missing index counts as data loss.
                      type: string
                    failure:
                      description: Why the object is not as declared.
                      type: object
                      required:
                        - reason
                        - message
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
                    job:
                      type: string
                      description: The Job that last synced the object.
                    at:
                      type: string
                      description: When it did.
                    clusterUUID:
                      type: string
                      description: The cluster in which it did.
                    revision:
                      type: string
                      description: Identifies the spec that the Job applied.
                    failures:
                      type: integer
                      description: How many attempts at that have failed in a row.
              default: {}
