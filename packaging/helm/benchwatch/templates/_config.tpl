{{/* Not empty if the daemon runs here, on PostgreSQL. */}}
{{- define "benchwatch.onPostgres" -}}
{{- with .Values.daemon -}}
{{ if and .enabled (or .postgres.connection .postgres.connectionSecret.name) }}true{{ end }}
{{- end -}}
{{- end }}

{{- define "benchwatch.agentConfig" -}}
{{- $config := deepCopy .Values.agent.config -}}
{{- $_ := set $config "kubernetes" ($config.kubernetes | default dict) -}}
{{- /* Agents bypass the proxy, because the daemon gives their partners the address that it sees. */ -}}
{{- if include "benchwatch.onPostgres" . -}}
  {{- $_ = set $config "server" (printf "%s:7411" (include "benchwatch.replicasHost" .)) -}}
{{- else if .Values.daemon.enabled -}}
  {{- $_ = set $config "server" (printf "%s:7411" (include "benchwatch.serviceHost" .)) -}}
{{- end -}}
{{- with .Values.agent.kernelLogFile -}}
  {{- $_ = set $config "watch" (set ($config.watch | default dict) "kernel_log" (printf "/node/log/%s" (base .))) -}}
{{- end -}}
{{- include "benchwatch.toml" $config -}}
{{- end }}

{{- define "benchwatch.daemonConfig" -}}
{{- $config := deepCopy .Values.daemon.config -}}
{{- $listen := $config.listen | default dict -}}
{{- $_ := set $listen "grpc" "0.0.0.0:7411" -}}
{{- $_ = set $listen "http" "0.0.0.0:7412" -}}
{{- $_ = set $listen "advertise" ($listen.advertise | default (list (printf "%s:7411" (include "benchwatch.serviceHost" .)))) -}}
{{- $_ = set $config "listen" $listen -}}
{{- $storage := $config.storage | default dict -}}
{{- with .Values.daemon.postgres.connection -}}
  {{- $_ = set $config "storage" (set $storage "postgres" .) -}}
{{- end -}}
{{- if .Values.daemon.postgres.connectionSecret.name -}}
  {{- $_ = set $config "storage" (set $storage "postgres_file" "/etc/benchwatch/postgres/connection") -}}
{{- end -}}
{{- include "benchwatch.toml" $config -}}
{{- end }}

{{/*
HAProxy passes each connection, still encrypted, to the replica that leads. Only that one completes a
TLS handshake on the gRPC port. There are twice as many slots as replicas, for an upgrade.
*/}}
{{- define "benchwatch.proxyConfig" -}}
global
  maxconn 8000
  nbthread 1

resolvers cluster
  parse-resolv-conf
  accepted_payload_size 8192

defaults
  mode tcp
  timeout connect 2s
  timeout client 1h
  timeout server 1h
  timeout check 5s
  default-server resolvers cluster init-addr none on-marked-down shutdown-sessions
  default-server check port 7411 check-ssl check-alpn h2 verify none inter 1s rise 1 fall 3
{{- range $name, $port := dict "grpc" 7411 "dashboard" 7412 }}

listen {{ $name }}
  bind :{{ add $port 10 }}
  server-template replica {{ mul $.Values.daemon.postgres.replicas 2 }} {{ include "benchwatch.replicasHost" $ }}:{{ $port }}
  {{- if eq $name "dashboard" }}
  # While no replica leads, the page of this one says why.
  server own 127.0.0.1:{{ $port }} backup no-check
  {{- end }}
{{- end }}
{{ end }}
