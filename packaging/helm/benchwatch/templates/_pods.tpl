{{/* What the pods of the agents and of the daemon have in common. */}}

{{- define "benchwatch.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes the root context, a component and its config. A change of the config replaces the pods. */}}
{{- define "benchwatch.podMetadata" -}}
{{- $component := index . 1 -}}
{{- $values := get (first .).Values $component -}}
{{- $labels := include "benchwatch.labels" (initial .) | fromYaml -}}
{{- $annotations := dict "checksum/config" (sha256sum (last .)) "kubectl.kubernetes.io/default-container" $component -}}
{{- if eq $component "daemon" -}}
  {{- $_ := set $annotations "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "state,tmp" -}}
{{- end -}}
labels: {{- merge $labels $values.podLabels | toYaml | nindent 2 }}
annotations: {{- merge $annotations $values.podAnnotations | toYaml | nindent 2 }}
{{- end }}

{{/* Takes the root context and a component. */}}
{{- define "benchwatch.podSpec" -}}
{{- $values := get (first .).Values (last .) -}}
serviceAccountName: {{ include "benchwatch.name" (first .) }}-{{ last . }}
automountServiceAccountToken: false
# A Service named benchwatch would otherwise set variables that begin with BENCHWATCH_.
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end }}

{{- define "benchwatch.unprivileged" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}
