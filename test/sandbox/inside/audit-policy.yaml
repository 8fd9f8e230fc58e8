# Records each write by a pod, so that a test can show that the operator is quiet at rest.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ['system:serviceaccounts']
    verbs: [create, update, patch, delete, deletecollection]
