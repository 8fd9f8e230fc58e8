{{- /*
No name contains the release's name. The controller's Lease and status have fixed names too. So Helm refuses a second
release with scope=cluster, and a second operator in one namespace. It does not refuse a release with scope=namespace in
a namespace that an operator elsewhere watches, because those two share no name.
*/ -}}
{{- $objects := dict "items" list -}}
{{- include "opensearch-operator.read" (dict "root" $ "into" $objects "path" "source/deploy/operator") -}}
{{- if eq .Values.scope "namespace" -}}
  {{- include "opensearch-operator.singleNamespace" (dict "root" $ "into" $objects) -}}
{{- end -}}

{{- /* The ConfigMap's name ends in a hash of its content, so a change restarts the controller. */ -}}
{{- $configText := include "opensearch-operator.config" $ -}}
{{- $config := fromYaml $configText -}}
{{- $configName := print "opensearch-operator-config-" (sha256sum $configText | trunc 10) -}}

{{- range $object := $objects.items -}}
  {{- if not (hasPrefix "Cluster" .kind) }}{{ $_ := set .metadata "namespace" $.Release.Namespace }}{{ end -}}
  {{- range .subjects -}}
    {{- if eq .kind "ServiceAccount" }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end -}}
  {{- end -}}
  {{- if eq .metadata.name "opensearch-operator-config" -}}
    {{- $_ := set .metadata "name" $configName -}}
    {{- $_ = set .data "config.yaml" $configText -}}
  {{- else if eq .kind "Deployment" -}}
    {{- include "opensearch-operator.deployment" (dict "root" $ "object" . "config" $config "configName" $configName) -}}
  {{- end -}}

  {{- $part := hasPrefix "rbac.authorization.k8s.io/" .apiVersion | ternary "rbac" "controller" -}}
  {{- $isUnused := and (hasPrefix "opensearch-operator-api" .metadata.name) (not (dig "api" "enabled" true $config)) -}}
  {{- if and (get $.Values.install $part) (not $isUnused) -}}
    {{- include "opensearch-operator.print" (dict "root" $ "object" .) -}}
  {{- end -}}
{{- end -}}
