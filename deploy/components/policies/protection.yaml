# Required TLS and backups.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protection.opensearch-operator.io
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
    # Only "false" and the empty value turn a requirement off, so that a slip errs on the safe side.
    - name: tlsRequired
      expression: "!(params.data.?requireTLS.orValue('') in ['', 'false'])"
    - name: backupsRequired
      expression: "!(params.data.?requireBackups.orValue('') in ['', 'false'])"
    - name: unsecured
      expression: >-
        variables.specs.map(spec,
          !spec.?security.?enabled.orValue(true) || !spec.?security.?tls.?http.?enabled.orValue(true))
    - name: switches
      expression: >-
        ['plugins.security.disabled', 'plugins.security.ssl_only', 'plugins.security.ssl.http.enabled',
         'plugins.security.ssl.transport.enabled', 'server.ssl.enabled', 'aux.transport.types']
    # A map under a key that leads to a switch may hold it. The image turns a dotted variable into a setting.
    - name: overridden
      expression: >-
        variables.specs.map(spec, ([spec.general, spec.?dashboards.orValue({})] + spec.nodePools).exists(part,
          part.?additionalConfig.orValue({}).exists(key, variables.switches.exists(name, (name + '.').startsWith(key + '.')))
          || part.?env.orValue([]).exists(variable, variable.name in variables.switches || variable.name == 'SERVER_SSL_ENABLED')))
    - name: plainDashboards
      expression: >-
        variables.specs.map(spec, spec.?dashboards.?enable.orValue(false) && !spec.dashboards.?tls.?enable.orValue(false))
    - name: insecurelyExposed
      expression: >-
        variables.specs.map(spec, spec.?expose.?allowInsecure.orValue(false))
    - name: unsaved
      expression: >-
        variables.specs.map(spec, spec.?backup.?schedule.orValue('') == '')
    # The copy of a rehearsal has no backups. Anybody could write its annotation, but no team may write a status.
    - name: rehearsal
      expression: >-
        'opensearch-operator.io/rehearsal' in object.metadata.?annotations.orValue({})
        && authorizer.group('opensearch-operator.io').resource('opensearchclusters').subresource('status')
          .namespace(request.namespace).check('update').allowed()
  validations:
    - expression: '!variables.tlsRequired || !variables.unsecured[0] || variables.unsecured[?1].orValue(false)'
      message: TLS is required. Leave spec.security on.
      reason: Forbidden
    - expression: '!variables.tlsRequired || !variables.overridden[0] || variables.overridden[?1].orValue(false)'
      messageExpression: >-
        'TLS is required, so additionalConfig and env may not set ' + variables.switches.join(', ') + '. Write the settings beside these with flat keys.'
      reason: Forbidden
    - expression: '!variables.tlsRequired || !variables.plainDashboards[0] || variables.plainDashboards[?1].orValue(false)'
      message: TLS is required. Set spec.dashboards.tls.enable.
      reason: Forbidden
    - expression: '!variables.tlsRequired || !variables.insecurelyExposed[0] || variables.insecurelyExposed[?1].orValue(false)'
      message: TLS is required. Leave spec.expose.allowInsecure unset.
      reason: Forbidden
    - expression: '!variables.backupsRequired || !variables.unsaved[0] || variables.unsaved[?1].orValue(false) || variables.rehearsal'
      message: Backups are required. Give spec.backup a schedule.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protection.opensearch-operator.io
spec:
  policyName: protection.opensearch-operator.io
  paramRef: { name: opensearch-policies, namespace: opensearch-operator, parameterNotFoundAction: Deny }
  validationActions: [Deny]
