{{/*
The stem of every object's name. It leaves room for a suffix within the 63 characters of a DNS label.
A release name that is too long, or cannot begin a Service's name, is changed and gets a hash, so
that two releases never share a stem.
*/}}
{{- define "benchwatch.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "benchwatch" $name) }}{{ $name = printf "%s-benchwatch" $name }}{{ end -}}
{{- if regexMatch "^[a-z][a-z0-9-]{0,44}$" $name -}}
{{ $name }}
{{- else -}}
{{- $short := printf "benchwatch-%s" .Release.Name | replace "." "-" | trunc 36 -}}
{{ $short }}-{{ sha256sum .Release.Name | trunc 8 }}
{{- end -}}
{{- end }}

{{/* The name of the agents' objects outside the release's namespace. */}}
{{- define "benchwatch.clusterName" -}}
{{ include "benchwatch.name" . }}-agent.{{ .Release.Namespace }}
{{- end }}

{{- define "benchwatch.joinSecret" -}}
{{ .Values.agent.joinSecret | default (printf "%s-join" (include "benchwatch.name" .)) }}
{{- end }}

{{- define "benchwatch.metricsSecret" -}}
{{ .Values.serviceMonitor.secret | default (printf "%s-metrics" (include "benchwatch.name" .)) }}
{{- end }}

{{/* The DNS name that reaches the daemon that leads. */}}
{{- define "benchwatch.serviceHost" -}}
{{ include "benchwatch.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* The DNS name that has the address of every replica. */}}
{{- define "benchwatch.replicasHost" -}}
{{ include "benchwatch.name" . }}-replicas.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* These two take the root context and a component. */}}
{{- define "benchwatch.selector" -}}
app.kubernetes.io/name: benchwatch
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "benchwatch.labels" -}}
{{ include "benchwatch.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}
