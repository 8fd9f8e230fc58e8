# The operator copies the value of passwordFrom into the connection Secret. Without this policy, whoever may write a user
# and read its connection Secret could read the namespace's other Secrets through it.
# The finalizers keep the policy in force after `kubectl delete -k`, as in removal-protection.yaml.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: password-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [opensearch-operator.io]
        apiVersions: ['*']
        operations: [CREATE, UPDATE]
        resources: [opensearchusers]
  matchConditions:
    - name: copies-a-password
      expression: has(object.spec.passwordFrom) && has(object.spec.connectionSecret)
    # A dry run copies nothing, and `kubectl opensearch plan` needs no right to read Secrets.
    - name: stored
      expression: '!request.dryRun'
    - name: new-or-changed
      expression: >-
        oldObject == null || !has(oldObject.spec.passwordFrom) || !has(oldObject.spec.connectionSecret)
        || oldObject.spec.passwordFrom != object.spec.passwordFrom
        || oldObject.spec.connectionSecret != object.spec.connectionSecret
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.passwordFrom.name)
        .check('get').allowed()
      messageExpression: >-
        'The connection Secret would hold a copy from Secret "' + object.spec.passwordFrom.name
        + '", which you may not read. Ask for the right to get it, or leave out passwordFrom to have a password generated.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: password-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  policyName: password-protection.opensearch-operator.io
  validationActions: [Deny]
