# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchismpolicies.opensearch-operator.io
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpenSearchISMPolicy
    plural: opensearchismpolicies
    singular: opensearchismpolicy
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
          description: An Index State Management policy. It needs the index-management plugin.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.spec.opensearchCluster.name == oldSelf.spec.opensearchCluster.name
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.opensearchCluster.name
            - rule: "(has(self.spec.policyId) ? self.spec.policyId : self.metadata.name) == (has(oldSelf.spec.policyId) ? oldSelf.spec.policyId : oldSelf.metadata.name)"
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.policyId
          properties:
            metadata:
              type: object
            spec:
              description: What is asked for.
              type: object
              required:
                - opensearchCluster
                - description
                - defaultState
                - states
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
                policyId:
                  description: "The name in OpenSearch. Default: metadata.name."
                  type: string
                  maxLength: 255
                  pattern: ^\.?[^-+_<*,/\\.\s](\.?[^*,/\\.\t\n\r])*\.?$
                description:
                  description: What it is for.
                  x-kubernetes-preserve-unknown-fields: true
                defaultState:
                  description: The state in which an index begins.
                  x-kubernetes-preserve-unknown-fields: true
                states:
                  type: array
                  description: The states that an index goes through.
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: The state's name.
                        x-kubernetes-preserve-unknown-fields: true
                      actions:
                        description: What is done on entering it, in order.
                        type: array
                        items:
                          type: object
                          properties:
                            alias:
                              description: Change aliases.
                              type: object
                              required:
                                - actions
                              properties:
                                actions:
                                  type: array
                                  description: The changes.
                                  items:
                                    type: object
                                    properties:
                                      add:
                                        description: Aliases to add.
                                        type: object
                                        properties:
                                          aliases:
                                            description: The aliases.
                                            type: array
                                            items:
                                              x-kubernetes-preserve-unknown-fields: true
                                          index:
                                            description: The index; OpenSearch allows only the managed one, so leave it out.
                                            x-kubernetes-preserve-unknown-fields: true
                                          routing:
                                            description: The routing value.
                                            x-kubernetes-preserve-unknown-fields: true
                                          isWriteIndex:
                                            description: Whether writes to the alias go to this index.
                                            type: boolean
                                      remove:
                                        description: Aliases to remove.
                                        type: object
                                        properties:
                                          aliases:
                                            description: The aliases.
                                            type: array
                                            items:
                                              x-kubernetes-preserve-unknown-fields: true
                                          index:
                                            description: The index; OpenSearch allows only the managed one, so leave it out.
                                            x-kubernetes-preserve-unknown-fields: true
                                          routing:
                                            description: The routing value.
                                            x-kubernetes-preserve-unknown-fields: true
                                          isWriteIndex:
                                            description: Whether writes to the alias go to this index.
                                            type: boolean
                            allocation:
                              description: Move the shards to certain nodes.
                              type: object
                              properties:
                                require:
                                  description: Node attributes to require all of, as "temp:warm,zone:a" or as a map.
                                  x-kubernetes-preserve-unknown-fields: true
                                include:
                                  description: Node attributes to require one of, as "temp:warm,zone:a" or as a map.
                                  x-kubernetes-preserve-unknown-fields: true
                                exclude:
                                  description: Node attributes to avoid, as "temp:warm,zone:a" or as a map.
                                  x-kubernetes-preserve-unknown-fields: true
                                waitFor:
                                  description: Whether to wait until the shards have moved.
                                  x-kubernetes-preserve-unknown-fields: true
                            close:
                              description: Close the index.
                              nullable: true
                              type: object
                            delete:
                              description: Delete the index.
                              nullable: true
                              type: object
                            forceMerge:
                              description: Merge segments.
                              type: object
                              required:
                                - maxNumSegments
                              properties:
                                maxNumSegments:
                                  type: integer
                                  description: Segments for each shard.
                            indexPriority:
                              description: Set the order of recovery.
                              type: object
                              required:
                                - priority
                              properties:
                                priority:
                                  type: integer
                                  description: Higher is sooner.
                            notification:
                              description: Send a message.
                              type: object
                              required:
                                - destination
                                - messageTemplate
                              properties:
                                destination:
                                  description: A notification channel's id, a webhook's URL, or a destination as in the REST API.
                                  x-kubernetes-preserve-unknown-fields: true
                                messageTemplate:
                                  type: object
                                  description: What to send.
                                  properties:
                                    source:
                                      description: The message, as a Mustache template.
                                      x-kubernetes-preserve-unknown-fields: true
                            open:
                              description: Open the index.
                              nullable: true
                              type: object
                            readOnly:
                              description: Block writes.
                              nullable: true
                              type: object
                            readWrite:
                              description: Allow writes.
                              nullable: true
                              type: object
                            replicaCount:
                              description: Set the replicas.
                              type: object
                              required:
                                - numberOfReplicas
                              properties:
                                numberOfReplicas:
                                  type: integer
                                  description: Their number.
                            rollover:
                              description: Begin a new index behind the alias or data stream.
                              nullable: true
                              type: object
                              properties:
                                minDocCount:
                                  description: Once the index has this many documents.
                                  type: integer
                                minIndexAge:
                                  description: Once it is this old, such as 7d.
                                  x-kubernetes-preserve-unknown-fields: true
                                minSize:
                                  description: Once its primaries are this large together, such as 50gb.
                                  x-kubernetes-preserve-unknown-fields: true
                                minPrimaryShardSize:
                                  description: Once one primary is this large.
                                  x-kubernetes-preserve-unknown-fields: true
                            rollup:
                              description: Summarise the index, as in the REST API.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            shrink:
                              description: Copy the index into fewer shards.
                              type: object
                              properties:
                                numNewShards:
                                  description: The number of primary shards afterwards.
                                  type: integer
                                maxShardSize:
                                  description: The largest that a shard may be afterwards.
                                  x-kubernetes-preserve-unknown-fields: true
                                percentageOfSourceShards:
                                  description: The share of the shards to keep, as 50 or 0.5.
                                  type: number
                                targetIndexNameTemplate:
                                  description: The new index's name, as a Mustache template.
                                  x-kubernetes-preserve-unknown-fields: true
                                forceUnsafe:
                                  description: Shrink even an index without replicas.
                                  type: boolean
                            snapshot:
                              description: Take a snapshot.
                              type: object
                              required:
                                - repository
                                - snapshot
                              properties:
                                repository:
                                  description: The repository.
                                  x-kubernetes-preserve-unknown-fields: true
                                snapshot:
                                  description: The beginning of the snapshot's name.
                                  x-kubernetes-preserve-unknown-fields: true
                            retry:
                              description: What to do when the action fails.
                              type: object
                              required:
                                - count
                              properties:
                                count:
                                  type: integer
                                  description: How many times.
                                backoff:
                                  description: exponential, constant or linear.
                                  x-kubernetes-preserve-unknown-fields: true
                                delay:
                                  description: The first wait, such as 1m.
                                  x-kubernetes-preserve-unknown-fields: true
                            timeout:
                              description: When to give the action up, such as 1h.
                              x-kubernetes-preserve-unknown-fields: true
                      transitions:
                        description: Where an index goes afterwards.
                        type: array
                        items:
                          type: object
                          required:
                            - stateName
                          properties:
                            stateName:
                              description: The next state.
                              x-kubernetes-preserve-unknown-fields: true
                            conditions:
                              description: One condition, or none for at once.
                              type: object
                              properties:
                                minDocCount:
                                  description: Once the index has this many documents.
                                  type: integer
                                minIndexAge:
                                  description: Once it is this old, such as 7d.
                                  x-kubernetes-preserve-unknown-fields: true
                                minSize:
                                  description: Once its primaries are this large together, such as 50gb.
                                  x-kubernetes-preserve-unknown-fields: true
                                minRolloverAge:
                                  description: Once this long has passed since its rollover.
                                  x-kubernetes-preserve-unknown-fields: true
                                cron:
                                  description: At a time.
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
                ismTemplate:
                  description: Which new indices get the policy.
                  type: object
                  required:
                    - indexPatterns
                  properties:
                    indexPatterns:
                      type: array
                      description: The names that it applies to.
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                    priority:
                      description: Of the policies that match a name, the highest wins.
                      type: integer
                errorNotification:
                  description: Whom to tell when an action fails.
                  type: object
                  properties:
                    channel:
                      description: A notification channel's id.
                      x-kubernetes-preserve-unknown-fields: true
                    destination:
                      description: A webhook, in place of a channel.
                      type: object
                      properties:
                        amazon:
                          description: Amazon.
                          type: object
                          properties:
                            url:
                              description: The webhook's URL.
                              x-kubernetes-preserve-unknown-fields: true
                        chime:
                          description: Amazon Chime.
                          type: object
                          properties:
                            url:
                              description: The webhook's URL.
                              x-kubernetes-preserve-unknown-fields: true
                        customWebhook:
                          description: Any webhook.
                          type: object
                          properties:
                            url:
                              description: The webhook's URL.
                              x-kubernetes-preserve-unknown-fields: true
                        slack:
                          description: Slack.
                          type: object
                          properties:
                            url:
                              description: The webhook's URL.
                              x-kubernetes-preserve-unknown-fields: true
                    messageTemplate:
                      description: What to send.
                      type: object
                      properties:
                        source:
                          description: The message, as a Mustache template.
                          x-kubernetes-preserve-unknown-fields: true
                applyToExistingIndices:
                  description: Whenever the policy is written, give it to the indices that match ismTemplate and have no other.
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
