# Removing the operator must not stop a cluster. `kubectl delete -k` also deletes these policies, but their finalizer
# keeps them in force. kubectl does not wait for them, because it exits as soon as the CRDs have been refused.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: crd-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [DELETE, UPDATE]
        resources: [customresourcedefinitions]
  matchConditions:
    - name: our-group
      expression: oldObject.metadata.name.endsWith('.opensearch-operator.io')
  # The major, minor and patch numbers of the label that a release sets. A CRD from a checkout has none.
  variables:
    - name: stored
      expression: >-
        string(oldObject.metadata.?labels[?'app.kubernetes.io/version'].orValue(''))
        .find('^[0-9]{1,18}([.][0-9]{1,18}){2}').findAll('[0-9]+').map(part, int(part))
    - name: applied
      expression: >-
        string(object.metadata.?labels[?'app.kubernetes.io/version'].orValue(''))
        .find('^[0-9]{1,18}([.][0-9]{1,18}){2}').findAll('[0-9]+').map(part, int(part))
  validations:
    - expression: >-
        request.operation != 'DELETE'
        || oldObject.metadata.?annotations[?'opensearch-operator.io/allow-deletion'].orValue('') == 'true'
      message: >-
        Deleting this CRD would delete every resource of its kind, and the operator can be removed without that.
        To delete it anyway, first annotate it with opensearch-operator.io/allow-deletion=true.
      reason: Forbidden
    # Kubernetes drops the fields that a schema lacks, and `helm rollback` applies the older schema without asking.
    - expression: >-
        request.operation != 'UPDATE' || size(variables.stored) == 0 || size(variables.applied) == 0
        || (variables.applied[0] != variables.stored[0] ? variables.applied[0] > variables.stored[0]
        : variables.applied[1] != variables.stored[1] ? variables.applied[1] > variables.stored[1]
        : variables.applied[2] >= variables.stored[2])
      message: >-
        An older CRD would drop the newer fields from every resource of its kind. An older operator can run without it:
        with Helm, upgrade to the older chart with install.definitions=false. To replace the CRD anyway, first remove
        its label app.kubernetes.io/version.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: crd-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  policyName: crd-protection.opensearch-operator.io
  validationActions: [Deny]
---
# A policy cannot list objects, but it runs once for each parameter in the namespace. The parameters here are the
# ServiceAccounts of the clusters' workers: there is one for each cluster, and it outlasts the operator.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: namespace-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  # It sees the deletion of every namespace, so a fault in it must not refuse them all.
  failurePolicy: Ignore
  paramKind: { apiVersion: v1, kind: ServiceAccount }
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces]
  validations:
    # The controller sets the label. The usual name counts too, for a cluster that the controller has yet to reconcile.
    - expression: >-
        oldObject.metadata.name != 'opensearch-operator'
        && !('opensearch-operator.io/in-operator-namespace' in params.metadata.labels)
      messageExpression: >-
        'The operator shares this namespace with OpenSearchCluster "'
        + params.metadata.labels['opensearch-operator.io/cluster']
        + '", which would be deleted with it. To delete the namespace, first delete its clusters.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: namespace-protection.opensearch-operator.io
  finalizers: [opensearch-operator.io/protection]
spec:
  policyName: namespace-protection.opensearch-operator.io
  paramRef:
    selector:
      matchLabels: { app.kubernetes.io/managed-by: opensearch-job-operator }
      matchExpressions: [{ key: opensearch-operator.io/cluster, operator: Exists }]
    parameterNotFoundAction: Allow
  validationActions: [Deny]
