{{/* Refuses values that do not fit together. values.schema.json checks each value by itself. */}}
{{- $agent := .Values.agent }}
{{- $daemon := .Values.daemon }}

{{- if not (or $agent.enabled $daemon.enabled) }}
  {{- fail "agent.enabled and daemon.enabled are both false, so there is nothing to install" }}
{{- end }}
{{- if and .Values.serviceMonitor.enabled (not $daemon.enabled) }}
  {{- fail "serviceMonitor.enabled: the metrics are the daemon's, which this release lacks; have Prometheus scrape it where it runs" }}
{{- end }}

{{- if and $agent.enabled (eq $agent.gpus "amd") }}
  {{- if not $agent.privileged }}
    {{- fail "agent.gpus is amd: only a privileged pod can open /dev/kfd without claiming a GPU; set agent.privileged to true" }}
  {{- end }}
  {{- if not $agent.amd.deviceGroups }}
    {{- fail "agent.amd.deviceGroups is empty, so jobs could not open the GPUs; list the ids that `stat -c %g /dev/kfd /dev/dri/renderD*` prints on a node" }}
  {{- end }}
{{- end }}
{{- if or (hasKey $agent.config "host") (hasKey ($agent.config.kubernetes | default dict) "node") }}
  {{- fail "agent.config: host or kubernetes.node would give all agents one name; remove it, and each takes its Node's" }}
{{- end }}
{{- if and $daemon.enabled (hasKey $agent.config "server") }}
  {{- fail "agent.config.server: agents report to this release's daemon; remove the key, or set daemon.enabled to false" }}
{{- end }}
{{- if and $agent.kernelLogFile (hasKey ($agent.config.watch | default dict) "kernel_log") }}
  {{- fail "agent.kernelLogFile and agent.config.watch.kernel_log both name the kernel log; remove one" }}
{{- end }}

{{- range list "socket" "grpc" "http" }}
  {{- if hasKey ($daemon.config.listen | default dict) . }}
    {{- fail (printf "daemon.config.listen.%s: the chart sets this; remove it, and expose the daemon with daemon.service" .) }}
  {{- end }}
{{- end }}
{{- range list "postgres" "postgres_file" }}
  {{- if hasKey ($daemon.config.storage | default dict) . }}
    {{- fail (printf "daemon.config.storage.%s: the chart sets this; use daemon.postgres" .) }}
  {{- end }}
{{- end }}
{{- if and $daemon.moveTo (not (include "benchwatch.onPostgres" .)) }}
  {{- fail "daemon.moveTo: a move in either direction needs the daemon and its database; set daemon.postgres" }}
{{- end }}
{{- with $daemon.postgres }}
  {{- if regexMatch `(?i)password\s*=|://[^/@]*:[^@]*@` .connection }}
    {{- fail "daemon.postgres.connection has a password, which would be stored in a ConfigMap; use daemon.postgres.passwordSecret or connectionSecret" }}
  {{- end }}
  {{- if and .connection .connectionSecret.name }}
    {{- fail "daemon.postgres has both a connection and a connectionSecret; remove one" }}
  {{- end }}
  {{- if and .passwordSecret.name (not (or .connection .connectionSecret.name)) }}
    {{- fail "daemon.postgres.passwordSecret is set, but no database is named; set daemon.postgres.connection" }}
  {{- end }}
{{- end }}
