{{- /* The CRDs are templates, because Helm never upgrades those in a chart's crds/ folder. */ -}}
{{- if .Values.install.definitions -}}
  {{- $objects := dict "items" list -}}
  {{- include "opensearch-operator.read" (dict "root" $ "into" $objects "path" "source/deploy/definitions") -}}
  {{- range $objects.items -}}
    {{- $_ := set .metadata.annotations "helm.sh/resource-policy" "keep" -}}
    {{- include "opensearch-operator.print" (dict "root" $ "object" .) -}}
  {{- end -}}
{{- end -}}
