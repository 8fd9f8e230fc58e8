{{/* The controller's config.yaml: that of the scope's folder, with the value `config` over it. */}}
{{- define "opensearch-operator.config" -}}
  {{- $folder := eq .Values.scope "namespace" | ternary "single-namespace" "operator" -}}
  {{- $config := include "opensearch-operator.file" (dict "root" . "path" (printf "source/deploy/%s/config.yaml" $folder)) | fromYaml -}}
  {{- $config = mergeOverwrite $config (deepCopy .Values.config) -}}
  {{- if eq .Values.scope "namespace" -}}
    {{- if $config.namespaces -}}
      {{- fail "With scope=namespace, the operator watches only the release's namespace. Remove config.namespaces, or set scope=cluster." -}}
    {{- end -}}
    {{- if $config.readNodes -}}
      {{- fail "Reading Nodes needs a ClusterRole. Remove config.readNodes, or set scope=cluster." -}}
    {{- end -}}
    {{- if $config.api.enabled -}}
      {{- fail "The HTTP API needs a ClusterRole, to review tokens. Remove config.api.enabled, or set scope=cluster." -}}
    {{- end -}}
  {{- end -}}
  {{- toYaml $config -}}
{{- end -}}

{{/* Applies the values to the Deployment `.object`. */}}
{{- define "opensearch-operator.deployment" -}}
  {{- $values := .root.Values.controller -}}
  {{- $template := .object.spec.template -}}
  {{- $container := first $template.spec.containers -}}

  {{- $_ := set $container "image" (include "opensearch-operator.image" (dict "root" .root "part" "controller")) -}}
  {{- $_ = set $template.metadata.annotations "opensearch-operator.io/worker-image" (include "opensearch-operator.image" (dict "root" .root "part" "worker")) -}}
  {{- $_ = merge $template.metadata (deepCopy (pick $values "labels" "annotations")) -}}

  {{- range $key, $value := pick $values "replicas" }}{{ $_ = set $.object.spec $key $value }}{{ end -}}
  {{- range $key, $value := pick $values "imagePullPolicy" }}{{ $_ = set $container $key $value }}{{ end -}}
  {{- $_ = mergeOverwrite $container (deepCopy (pick $values "resources")) -}}
  {{- range $key, $value := pick $values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" -}}
    {{- $_ = set $template.spec $key $value -}}
  {{- end -}}

  {{- $ports := dict "health" .config.healthPort "api" (dig "api" "port" nil .config) -}}
  {{- range $port := $container.ports -}}
    {{- with get $ports $port.name }}{{ $_ = set $port "containerPort" . }}{{ end -}}
  {{- end -}}

  {{- range $template.spec.volumes -}}
    {{- if eq .name "config" }}{{ $_ = set .configMap "name" $.configName }}{{ end -}}
  {{- end -}}
{{- end -}}
