# Generated from the zod schemas by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opensearchusers.opensearch-operator.io
  labels:
    servicebinding.io/provisioned-service: "true"
spec:
  group: opensearch-operator.io
  scope: Namespaced
  names:
    kind: OpensearchUser
    plural: opensearchusers
    singular: opensearchuser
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
          description: An internal user of the security plugin.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.spec.opensearchCluster.name == oldSelf.spec.opensearchCluster.name
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.opensearchCluster.name
            - rule: "(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : oldSelf.metadata.name)"
              message: "cannot change: create another resource, and delete this one"
              fieldPath: .spec.name
            - rule: has(self.spec.passwordFrom) || has(self.spec.connectionSecret)
              message: set passwordFrom, or set connectionSecret to get a generated password
              fieldPath: .spec
            - rule: "!has(self.spec.passwordFrom) || !has(self.spec.connectionSecret) || self.spec.passwordFrom.name != self.spec.connectionSecret.name"
              message: must differ from passwordFrom.name, because the operator writes this Secret
              fieldPath: .spec.connectionSecret.name
          properties:
            metadata:
              type: object
            spec:
              description: What is asked for.
              type: object
              required:
                - opensearchCluster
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
                name:
                  description: "The name in OpenSearch. Default: metadata.name."
                  type: string
                  maxLength: 255
                  pattern: ^\.?[^-+_<*,/\\.\s](\.?[^*,/\\.\t\n\r])*\.?$
                passwordFrom:
                  description: Where the password is. Without it, the operator generates one for connectionSecret.
                  type: object
                  required:
                    - name
                    - key
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: A Secret in this namespace.
                    key:
                      description: Its key that holds the password.
                      x-kubernetes-preserve-unknown-fields: true
                    optional:
                      description: A missing Secret is waited for, and does not count as stalled.
                      type: boolean
                connectionSecret:
                  description: A Secret for an application, with the address, the name, the password and the CA.
                  type: object
                  required:
                    - name
                  x-kubernetes-validations:
                    - rule: "!self.name.matches('-(ca|(admin|dashboards|http|transport)-cert|(admin|dashboards|monitoring)-password|security-(dashboards|monitoring|node|state|worker)|external-trust|fingerprint-key|objects-order|user-passwords)$')"
                      message: "ends like one of a cluster's own Secrets, such as -ca or -admin-password: choose another name"
                      fieldPath: .name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: Its name, in this namespace. The operator creates it.
                opendistroSecurityRoles:
                  description: Roles that the user has without a binding.
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                backendRoles:
                  description: Groups by which bindings can name the user.
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                attributes:
                  description: Values that roles can refer to.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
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
                binding:
                  description: The connection Secret, once it exists. A ServiceBinding reads this field.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      description: Its name.
              default: {}
