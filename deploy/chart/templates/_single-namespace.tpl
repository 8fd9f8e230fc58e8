{{/* Changes the list `.into.items` as the patches in deploy/single-namespace do. */}}
{{- define "opensearch-operator.singleNamespace" -}}
  {{- $patches := (include "opensearch-operator.file" (dict "root" .root "path" "source/deploy/single-namespace/kustomization.yaml") | fromYaml).patches -}}
  {{- $kept := list -}}
  {{- range $object := .into.items -}}
    {{- $deleted := false -}}
    {{- range $patches -}}
      {{- $kindMatches := regexMatch (printf "^(%s)$" (.target.kind | default ".*")) $object.kind -}}
      {{- $nameMatches := regexMatch (printf "^(%s)$" (.target.name | default ".*")) $object.metadata.name -}}
      {{- if and $kindMatches $nameMatches -}}
        {{- if contains "$patch: delete" .patch -}}
          {{- $deleted = true -}}
        {{- else if hasPrefix "-" .patch -}}
          {{- range fromYamlArray .patch -}}
            {{- include "opensearch-operator.jsonPatch" (dict "object" $object "operation" .) -}}
          {{- end -}}
        {{- else -}}
          {{- $patch := omit (fromYaml .patch) "kind" -}}
          {{- $_ := unset $patch.metadata "name" -}}
          {{- $_ = mergeOverwrite $object $patch -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- if not $deleted }}{{ $kept = append $kept $object }}{{ end -}}
  {{- end -}}
  {{- $_ := set .into "items" $kept -}}
{{- end -}}

{{/* Applies to `.object` one `.operation` of a JSON patch, which sets a field or appends to a list. */}}
{{- define "opensearch-operator.jsonPatch" -}}
  {{- $operation := .operation -}}
  {{- if not (has $operation.op (list "add" "replace")) -}}
    {{- fail (printf "The chart cannot apply the operation %q of a JSON patch." $operation.op) -}}
  {{- end -}}
  {{- $keys := trimSuffix "/-" $operation.path | splitList "/" | rest -}}
  {{- $parent := .object -}}
  {{- range initial $keys -}}
    {{- if kindIs "slice" $parent }}{{ $parent = index $parent (atoi .) }}{{ else }}{{ $parent = get $parent . }}{{ end -}}
  {{- end -}}
  {{- $value := $operation.value -}}
  {{- if hasSuffix "/-" $operation.path }}{{ $value = append (get $parent (last $keys)) $value }}{{ end -}}
  {{- $_ := set $parent (last $keys) $value -}}
{{- end -}}
