{{- if .Values.monitoring.enabled -}}
  {{- $objects := dict "items" list -}}
  {{- include "opensearch-operator.read" (dict "root" $ "into" $objects "path" "source/deploy/components/monitoring") -}}
  {{- range $objects.items -}}
    {{- $_ := set .metadata "namespace" $.Release.Namespace -}}
    {{- $_ = merge .metadata (dict "labels" (deepCopy $.Values.monitoring.labels)) -}}
    {{- range dig "spec" "groups" list . -}}
      {{- range .rules -}}
        {{- with .annotations -}}
          {{- $_ = set . "runbook_url" (printf "%s#%s" $.Values.monitoring.runbookUrl (splitList "#" .runbook_url | last)) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- include "opensearch-operator.print" (dict "root" $ "object" .) -}}
  {{- end -}}
{{- end -}}
