{{/*
Writes a map as a TOML file. Helm's toToml does not serve, because it writes the 20 of a values file
as 20.0.
*/}}
{{- define "benchwatch.toml" -}}
{{- $tables := "" -}}
{{- range $key, $value := . -}}
  {{- $name := include "benchwatch.tomlKey" $key -}}
  {{- if kindIs "map" $value -}}
    {{- $tables = printf "%s\n[%s]\n%s" $tables $name (include "benchwatch.tomlLines" $value) -}}
  {{- else if and (kindIs "slice" $value) $value (kindIs "map" (first $value)) -}}
    {{- range $value -}}
      {{- $tables = printf "%s\n[[%s]]\n%s" $tables $name (include "benchwatch.tomlLines" .) -}}
    {{- end -}}
  {{- else -}}
    {{- include "benchwatch.tomlLines" (dict $key $value) -}}
  {{- end -}}
{{- end -}}
{{- $tables -}}
{{- end }}

{{/* A key whose value is null is left out. */}}
{{- define "benchwatch.tomlLines" -}}
{{- range $key, $value := . -}}
  {{- if not (kindIs "invalid" $value) -}}
    {{- printf "%s = %s\n" (include "benchwatch.tomlKey" $key) (include "benchwatch.tomlValue" $value) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{- define "benchwatch.tomlKey" -}}
{{ regexMatch "^[A-Za-z0-9_-]+$" . | ternary . (include "benchwatch.tomlValue" .) }}
{{- end }}

{{/* JSON spells text, numbers and booleans as TOML does, except that TOML must escape DEL. */}}
{{- define "benchwatch.tomlValue" -}}
{{- if kindIs "map" . -}}
  { {{ include "benchwatch.tomlLines" . | trim | replace "\n" ", " }} }
{{- else if kindIs "slice" . -}}
  [{{ range $index, $item := . }}{{ if $index }}, {{ end }}{{ include "benchwatch.tomlValue" $item }}{{ end }}]
{{- else -}}
  {{ toRawJson . | replace "\x7f" "\\u007f" }}
{{- end -}}
{{- end }}
