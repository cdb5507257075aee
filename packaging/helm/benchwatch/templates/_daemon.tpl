{{/* What the daemon's pods share with the pod that moves its store. Each takes the root context. */}}

{{- define "benchwatch.daemonUser" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 7411
  runAsGroup: 7411
  fsGroup: 7411
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "benchwatch.daemonContainer" -}}
{{- $daemon := .Values.daemon -}}
{{ include "benchwatch.image" . }}
env:
  {{- with $daemon.postgres.passwordSecret }}
  {{- if .name }}
  - name: PGPASSWORD
    valueFrom: {secretKeyRef: {name: {{ quote .name }}, key: {{ quote .key }}}}
  {{- end }}
  {{- end }}
  {{- with $daemon.env }}{{ toYaml . | nindent 2 }}{{ end }}
securityContext: {{- include "benchwatch.unprivileged" . | nindent 2 }}
resources: {{- toYaml $daemon.resources | nindent 2 }}
volumeMounts:
  - {name: config, mountPath: /etc/benchwatch/config, readOnly: true}
  - {name: state, mountPath: /var/lib/benchwatch}
  - {name: tmp, mountPath: /tmp}
  {{- if $daemon.postgres.connectionSecret.name }}
  - {name: postgres, mountPath: /etc/benchwatch/postgres, readOnly: true}
  {{- end }}
  {{- range $index, $secret := $daemon.secrets }}
  - {name: secret-{{ $index }}, mountPath: /etc/benchwatch/secrets/{{ $secret }}, readOnly: true}
  {{- end }}
  {{- with $daemon.volumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "benchwatch.daemonVolumes" -}}
{{- $daemon := .Values.daemon -}}
{{- $name := printf "%s-daemon" (include "benchwatch.name" .) -}}
# Mode 288 is 0440.
volumes:
  - {name: config, configMap: {name: {{ $name }}}}
  - name: state
    {{- if and (include "benchwatch.onPostgres" .) (not $daemon.moveTo) }}
    emptyDir: {}
    {{- else }}
    persistentVolumeClaim: {claimName: {{ $daemon.volume.existingClaim | default $name | quote }}}
    {{- end }}
  - {name: tmp, emptyDir: {}}
  {{- with $daemon.postgres.connectionSecret }}
  {{- if .name }}
  - name: postgres
    secret: {secretName: {{ quote .name }}, defaultMode: 288, items: [{key: {{ quote .key }}, path: connection}]}
  {{- end }}
  {{- end }}
  {{- range $index, $secret := $daemon.secrets }}
  - {name: secret-{{ $index }}, secret: {secretName: {{ quote $secret }}, defaultMode: 288}}
  {{- end }}
  {{- with $daemon.volumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
