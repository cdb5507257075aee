{{- if .Values.daemon.enabled }}
{{- $daemon := .Values.daemon }}
{{- $name := printf "%s-daemon" (include "benchwatch.name" .) }}
{{- $labels := include "benchwatch.labels" (list . "daemon") }}
{{- $selector := include "benchwatch.selector" (list . "daemon") }}
{{- $onPostgres := include "benchwatch.onPostgres" . }}
{{- $config := include "benchwatch.daemonConfig" . }}
{{- $proxyConfig := include "benchwatch.proxyConfig" . }}
# The daemon never calls the API server. This account has no rights, and its pods get no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
data:
  daemon.toml: {{ quote $config }}
  {{- if $onPostgres }}
  haproxy.cfg: {{ quote $proxyConfig }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  {{- if $onPostgres }}
  replicas: {{ if $daemon.moveTo }}0{{ else }}{{ int $daemon.postgres.replicas }}{{ end }}
  # An old replica goes only once a new one has stayed up, so a bad config or image stops nothing.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  minReadySeconds: 15
  {{- else }}
  replicas: 1
  strategy: {type: Recreate}
  {{- end }}
  template:
    metadata: {{- include "benchwatch.podMetadata" (list . "daemon" (print $config (and $onPostgres $proxyConfig))) | nindent 6 }}
    spec:
      {{- include "benchwatch.podSpec" (list . "daemon") | nindent 6 }}
      {{- if $daemon.affinity }}
      affinity: {{- toYaml $daemon.affinity | nindent 8 }}
      {{- else if $onPostgres }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- $selector | nindent 20 }}
      {{- end }}
      {{- with $daemon.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- include "benchwatch.daemonUser" . | nindent 6 }}
      containers:
        - name: daemon
          command: [benchwatchd, --config=/etc/benchwatch/config/daemon.toml]
          ports:
            - {name: grpc, containerPort: 7411}
            - {name: dashboard, containerPort: 7412}
          # No probe asks /healthz. A replica that waits must count as ready, or rollouts and drains
          # would wait for it for ever, and a daemon with a damaged database must still show why.
          startupProbe:
            httpGet: {scheme: HTTPS, port: dashboard, path: /livez}
            periodSeconds: 2
            timeoutSeconds: 5
            # Migrating a large database may take these 15 minutes.
            failureThreshold: 450
          readinessProbe:
            httpGet: {scheme: HTTPS, port: dashboard, path: /livez}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {scheme: HTTPS, port: dashboard, path: /livez}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 15
          {{- include "benchwatch.daemonContainer" . | nindent 10 }}
        {{- if $onPostgres }}
        # The Service sends a connection to any replica, and this sends it on to the one that leads.
        - name: proxy
          {{- include "benchwatch.image" . | nindent 10 }}
          command: [haproxy, -W, -db, -f, /etc/benchwatch/config/haproxy.cfg]
          ports:
            - {name: proxy-grpc, containerPort: 7421}
            - {name: proxy-dashboard, containerPort: 7422}
          securityContext: {{- include "benchwatch.unprivileged" . | nindent 12 }}
          readinessProbe:
            tcpSocket: {port: proxy-dashboard}
            periodSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/benchwatch/config, readOnly: true}
        {{- end }}
      {{- include "benchwatch.daemonVolumes" . | nindent 6 }}
{{- if and $onPostgres (gt (int $daemon.postgres.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  # Replicas that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- if and (or $daemon.moveTo (not $onPostgres)) (not $daemon.volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
  annotations:
    # It holds the history and the certificate authority, which must outlive the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $daemon.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $daemon.volume.size }}}
{{- end }}
{{- end }}
