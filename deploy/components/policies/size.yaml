# Caps on nodes, disks and memory. They count what the autoscaler may grow to.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: size.opensearch-operator.io
spec:
  failurePolicy: Fail
  paramKind: { apiVersion: v1, kind: ConfigMap }
  matchConstraints:
    resourceRules:
      - apiGroups: [opensearch-operator.io]
        apiVersions: ['*']
        operations: [CREATE, UPDATE]
        resources: [opensearchclusters]
  variables:
    # The new spec, then the old one if there is one: what a cluster already has is not held against an edit.
    - name: specs
      expression: 'oldObject == null ? [dyn(object.spec)] : [dyn(object.spec), dyn(oldObject.spec)]'
    - name: limits
      expression: >-
        ['maxNodes', 'maxDiskPerNode', 'maxMemoryPerNode'].map(key, params.data[?key].orValue('').trim())
    - name: nodes
      expression: >-
        variables.specs.map(spec, spec.nodePools.map(pool,
          [int(pool.replicas), int(pool.?autoscaling.?maxReplicas.orValue(0))].max()).sum())
    # A bare number below 1048576 counts gibibytes.
    - name: disk
      expression: >-
        variables.specs.map(spec, spec.nodePools.map(pool,
          [string(pool.?diskSize.orValue('30Gi')), string(pool.?autoscaling.?maxDiskSize.orValue('0'))].map(amount,
            quantity(amount.matches('^[0-9.]+$') && double(amount) < 1048576.0 ? amount + 'Gi' : amount).asApproximateFloat()
          ).max()).max())
    - name: memory
      expression: >-
        variables.specs.map(spec, spec.nodePools.map(pool, ['requests', 'limits'].map(bound,
          quantity(string(pool.?resources[?bound].?memory.orValue('0'))).asApproximateFloat()).max()).max())
  validations:
    - expression: >-
        variables.limits[0] == '' || variables.nodes[0] <= [int(variables.limits[0]), variables.nodes[?1].orValue(0)].max()
      messageExpression: >-
        'A cluster may have ' + variables.limits[0] + ' nodes, and this one asks for up to ' + string(variables.nodes[0]) + '.'
      reason: Forbidden
    - expression: >-
        variables.limits[1] == ''
        || variables.disk[0] <= [quantity(variables.limits[1]).asApproximateFloat(), variables.disk[?1].orValue(0.0)].max()
      messageExpression: "'A node may have a disk of ' + variables.limits[1] + ' at most.'"
      reason: Forbidden
    - expression: >-
        variables.limits[2] == ''
        || variables.memory[0] <= [quantity(variables.limits[2]).asApproximateFloat(), variables.memory[?1].orValue(0.0)].max()
      messageExpression: "'A node may have ' + variables.limits[2] + ' of memory at most.'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: size.opensearch-operator.io
spec:
  policyName: size.opensearch-operator.io
  paramRef: { name: opensearch-policies, namespace: opensearch-operator, parameterNotFoundAction: Deny }
  validationActions: [Deny]
