# The finalizers keep the policy in force after `kubectl delete -k`, as in removal-protection.yaml.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [opensearch-operator.io]
        apiVersions: ['*']
        operations: [DELETE]
        resources: [opensearchclusters]
  validations:
    # A namespace that is being deleted is exempt, or it would be stuck for ever.
    - expression: >-
        !oldObject.?spec.?deletionProtection.orValue(false) || has(namespaceObject.metadata.deletionTimestamp)
      messageExpression: >-
        'Cluster "' + oldObject.metadata.name + '" is protected. Set spec.deletionProtection to false, then delete it.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  policyName: deletion-protection.opensearch-operator.io
  validationActions: [Deny]
