{{- if .Values.serviceMonitor.enabled }}
{{- $secret := include "benchwatch.metricsSecret" . }}
{{- $labels := include "benchwatch.labels" (list . "daemon") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "benchwatch.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge $labels .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  # Each replica is scraped itself. One that waits says so, and whether it can reach the database.
  {{- $service := include "benchwatch.onPostgres" . | empty | ternary "daemon" "replicas" }}
  selector:
    matchLabels: {{- include "benchwatch.selector" (list . $service) | nindent 6 }}
  endpoints:
    - port: dashboard
      path: /metrics
      scheme: https
      interval: {{ quote .Values.serviceMonitor.interval }}
      authorization:
        credentials: {name: {{ quote $secret }}, key: token}
      tlsConfig:
        ca:
          secret: {name: {{ quote $secret }}, key: authority.pem}
        # Every certificate that the daemon makes for itself has this name.
        serverName: {{ .Values.serviceMonitor.serverName | default "benchwatchd.invalid" | quote }}
{{- end }}
