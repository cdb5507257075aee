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
  replicas: {{ int $daemon.postgres.replicas }}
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
      securityContext:
        runAsNonRoot: true
        runAsUser: 7411
        runAsGroup: 7411
        fsGroup: 7411
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: daemon
          {{- include "benchwatch.image" . | nindent 10 }}
          command: [benchwatchd, --config=/etc/benchwatch/config/daemon.toml]
          env:
            {{- with $daemon.postgres.passwordSecret }}
            {{- if .name }}
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: {{ quote .name }}, key: {{ quote .key }}}}
            {{- end }}
            {{- end }}
            {{- with $daemon.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: grpc, containerPort: 7411}
            - {name: dashboard, containerPort: 7412}
          securityContext: {{- include "benchwatch.unprivileged" . | nindent 12 }}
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
          resources: {{- toYaml $daemon.resources | nindent 12 }}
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
            {{- with $daemon.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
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
      # Mode 288 is 0440.
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - name: state
          {{- if $onPostgres }}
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
        {{- with $daemon.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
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
{{- if not (or $onPostgres $daemon.volume.existingClaim) }}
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
