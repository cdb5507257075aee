{{- if .Values.daemon.moveTo }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so other values make another one, which resumes the move.
  name: {{ include "benchwatch.name" . }}-move-{{ toJson .Values | sha256sum | trunc 8 }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "benchwatch.labels" (list . "move") | nindent 4 }}
spec:
  # The move refuses until the last daemon has stopped, and is then tried again.
  backoffLimit: 6
  template:
    metadata:
      labels: {{- merge (include "benchwatch.labels" (list . "move") | fromYaml) .Values.daemon.podLabels | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "benchwatch.podSpec" (list . "daemon") | nindent 6 }}
      tolerations: {{ toJson .Values.daemon.tolerations }}
      {{- include "benchwatch.daemonUser" . | nindent 6 }}
      containers:
        - name: move
          command: [benchwatchd, --config=/etc/benchwatch/config/daemon.toml, --move-to={{ .Values.daemon.moveTo }}]
          {{- include "benchwatch.daemonContainer" . | nindent 10 }}
      {{- include "benchwatch.daemonVolumes" . | nindent 6 }}
{{- end }}
