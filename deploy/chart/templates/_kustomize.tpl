{{/*
The chart has no manifests of its own. source/ links to the kustomize folders, and these templates read them, so the
two ways to install cannot differ. `helm package` replaces each link with its files.

A template can return only text, so those that yield objects add them to the list `.into.items`.
*/}}

{{/* The text of the file `.path`. */}}
{{- define "opensearch-operator.file" -}}
  {{- $missing := printf "The chart has no file %s. In a checkout, source/ holds symbolic links, which this copy has lost. Use the packaged chart." .path -}}
  {{- .root.Files.Get (clean .path) | required $missing -}}
{{- end -}}

{{/* Adds the resources and the generated ConfigMaps of the kustomization in `.path`. */}}
{{- define "opensearch-operator.read" -}}
  {{- $kustomization := include "opensearch-operator.file" (dict "root" .root "path" (print .path "/kustomization.yaml")) | fromYaml -}}
  {{- range $kustomization.resources -}}
    {{- $entry := dict "root" $.root "into" $.into "path" (print $.path "/" .) -}}
    {{- if hasSuffix ".yaml" . -}}
      {{- range regexSplit "(?m)^---$" (include "opensearch-operator.file" $entry) -1 -}}
        {{- $object := fromYaml . -}}
        {{- with $object.Error }}{{ fail (printf "Cannot read %s: %s" $entry.path .) }}{{ end -}}
        {{- if $object }}{{ $_ := set $.into "items" (append $.into.items $object) }}{{ end -}}
      {{- end -}}
    {{- else -}}
      {{- include "opensearch-operator.read" $entry -}}
    {{- end -}}
  {{- end -}}
  {{- range $kustomization.configMapGenerator -}}
    {{- $data := dict -}}
    {{- range .files -}}
      {{- $keyAndFile := splitList "=" . -}}
      {{- $text := include "opensearch-operator.file" (dict "root" $.root "path" (print $.path "/" (last $keyAndFile))) -}}
      {{- $_ := set $data (first $keyAndFile | base) $text -}}
    {{- end -}}
    {{- $metadata := merge (dict "name" .name) (pick (.options | default dict) "labels" "annotations") -}}
    {{- $_ := set $.into "items" (append $.into.items (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" $metadata "data" $data)) -}}
  {{- end -}}
  {{- with $annotations := $kustomization.commonAnnotations -}}
    {{- range $.into.items }}{{ $_ := merge .metadata (dict "annotations" (deepCopy $annotations)) }}{{ end -}}
  {{- end -}}
{{- end -}}

{{/* The image of `.part`, which is "controller" or "worker". A release has written its own into the kustomization. */}}
{{- define "opensearch-operator.image" -}}
  {{- $images := .root.Values.images -}}
  {{- $kustomization := include "opensearch-operator.file" (dict "root" .root "path" "source/deploy/kustomization.yaml") | fromYaml -}}
  {{- with get $images .part -}}
    {{- . -}}
  {{- else -}}
    {{- range $kustomization.images -}}
      {{- if eq (base .name) $.part -}}
        {{- if $images.registry }}{{ trimSuffix "/" $images.registry }}/{{ $.part }}{{ else }}{{ .newName | default .name }}{{ end -}}
        {{- with .newTag }}:{{ . }}{{ end -}}
        {{- with .digest }}@{{ . }}{{ end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints `.object` with the release's labels. Its own labels win, because selectors depend on them. */}}
{{- define "opensearch-operator.print" -}}
  {{- $version := .root.Chart.AppVersion -}}
  {{- $labels := dict
    "app.kubernetes.io/instance" .root.Release.Name
    "app.kubernetes.io/managed-by" .root.Release.Service
    "app.kubernetes.io/version" $version -}}
  {{- $_ := merge .object.metadata (dict "labels" $labels) (dict "labels" (deepCopy .root.Values.labels)) -}}
  {{- print "\n---\n" (toYaml .object) "\n" -}}
{{- end -}}
