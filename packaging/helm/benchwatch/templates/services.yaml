{{- if .Values.daemon.enabled }}
{{- $onPostgres := include "benchwatch.onPostgres" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "benchwatch.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "benchwatch.labels" (list . "daemon") | nindent 4 }}
  {{- with .Values.daemon.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.daemon.service.type }}
  selector: {{- include "benchwatch.selector" (list . "daemon") | nindent 4 }}
  ports:
    # The protocol tcp keeps a service mesh from taking these TLS ports for plain gRPC or HTTP.
    - {name: grpc, port: 7411, appProtocol: tcp, targetPort: {{ if $onPostgres }}proxy-{{ end }}grpc}
    - {name: dashboard, port: 7412, appProtocol: tcp, targetPort: {{ if $onPostgres }}proxy-{{ end }}dashboard}
{{- if $onPostgres }}
---
# This name has the address of each replica. Agents and the proxies try them for the one that leads.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "benchwatch.name" . }}-replicas
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "benchwatch.labels" (list . "replicas") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "benchwatch.selector" (list . "daemon") | nindent 4 }}
  ports:
    - {name: grpc, port: 7411, appProtocol: tcp, targetPort: grpc}
    - {name: dashboard, port: 7412, appProtocol: tcp, targetPort: dashboard}
{{- end }}
{{- end }}
