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
  selector:
    matchLabels: {{- include "benchwatch.selector" (list . "daemon") | nindent 6 }}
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
      # Every replica's proxy gives the leader's metrics. With one address and no pod's name, the
      # replicas are one target, whose series also go on when a pod is replaced.
      relabelings:
        - {action: replace, targetLabel: __address__, replacement: "{{ include "benchwatch.serviceHost" . }}:7412"}
        - {action: labeldrop, regex: pod|container}
{{- end }}
