# Allowed versions and registries.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: images.opensearch-operator.io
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
    - name: allowedVersions
      expression: params.data.?allowedVersions.orValue('').findAll('[^,\\s]+')
    - name: allowedRegistries
      expression: params.data.?allowedRegistries.orValue('').findAll('[^,\\s]*[^,\\s/]')
    - name: versions
      expression: >-
        variables.specs.map(spec, [
          spec.general.version,
          spec.?dashboards.?enable.orValue(false) ? spec.dashboards.?version.orValue('') : ''
        ].filter(version, version != ''))
    # An image that is left out comes from the default repository. The workers' default is the installation's own.
    - name: images
      expression: >-
        variables.specs.map(spec, (
          [spec.?worker.?image.orValue('')]
          + (spec.?dashboards.?enable.orValue(false) ? ['general', 'dashboards'] : ['general']).map(part,
              spec[part].?image.orValue('') != '' ? spec[part].image
              : (spec.general.?defaultRepo.orValue('') != '' ? spec.general.defaultRepo : 'docker.io/opensearchproject')
                + (part == 'general' ? '/opensearch' : '/opensearch-dashboards'))
          + spec.nodePools.map(pool,
              (pool.?initContainers.orValue([]) + pool.?sidecarContainers.orValue([]))
                .map(container, string(container.?image.orValue(''))).join(' ')).join(' ').split(' ')
        ).filter(image, image != '').map(image,
          image.matches('^(localhost|[^/]*[.:A-Z][^/]*)/') ? string(image)
          : 'docker.io/' + (image.contains('/') ? '' : 'library/') + string(image)))
    - name: refusedVersions
      expression: >-
        variables.versions[0].filter(version,
          !(oldObject != null && version in variables.versions[1])
          && !variables.allowedVersions.exists(allowed, (version + '.').startsWith(allowed + '.')))
    - name: refusedImages
      expression: >-
        variables.images[0].filter(image,
          !(oldObject != null && image in variables.images[1])
          && !variables.allowedRegistries.exists(allowed, image.startsWith(allowed + '/')))
  validations:
    - expression: size(variables.allowedVersions) == 0 || size(variables.refusedVersions) == 0
      messageExpression: >-
        'Version ' + string(variables.refusedVersions[0]) + ' is not allowed. Use ' + variables.allowedVersions.join(' or ') + '.'
      reason: Forbidden
    - expression: size(variables.allowedRegistries) == 0 || size(variables.refusedImages) == 0
      messageExpression: >-
        'Image ' + string(variables.refusedImages[0]) + ' is not allowed. Use one from ' + variables.allowedRegistries.join(' or ') + '.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: images.opensearch-operator.io
spec:
  policyName: images.opensearch-operator.io
  paramRef: { name: opensearch-policies, namespace: opensearch-operator, parameterNotFoundAction: Deny }
  validationActions: [Deny]
