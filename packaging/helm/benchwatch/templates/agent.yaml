{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent }}
{{- $name := printf "%s-agent" (include "benchwatch.name" .) }}
{{- $config := include "benchwatch.agentConfig" . }}
{{- $groups := "" }}
{{- if eq $agent.gpus "amd" }}
  {{- range uniq $agent.amd.deviceGroups }}
    {{- $groups = printf "%sdevice%d:x:%[2]d:benchwatch-job\n" $groups (int64 .) }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "benchwatch.labels" (list . "agent") | nindent 4 }}
data:
  agent.toml: {{ quote $config }}
  {{- with $groups }}
  # A job has the groups that /etc/group gives its user, and not the pod's supplemental groups.
  group: {{ quote . }}
  {{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "benchwatch.labels" (list . "agent") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "benchwatch.selector" (list . "agent") | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    # Two agents cannot share a state folder, so the old one goes first.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  minReadySeconds: 5
  template:
    metadata: {{- include "benchwatch.podMetadata" (list . "agent" (print $config $groups)) | nindent 6 }}
    spec:
      {{- include "benchwatch.podSpec" (list . "agent") | nindent 6 }}
      {{- if and (eq $agent.gpus "nvidia") $agent.nvidia.runtimeClassName }}
      runtimeClassName: {{ quote $agent.nvidia.runtimeClassName }}
      {{- end }}
      {{- if $agent.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- if $agent.hostPID }}
      hostPID: true
      {{- else }}
      # The pod's pause process then reaps what a killed job leaves behind.
      shareProcessNamespace: true
      {{- end }}
      {{- if $agent.affinity }}
      affinity: {{- toYaml $agent.affinity | nindent 8 }}
      {{- else if not (or $agent.nodeSelector (eq $agent.gpus "none")) }}
      {{- $nvidia := list "nvidia.com/gpu.present" "feature.node.kubernetes.io/pci-10de.present" "feature.node.kubernetes.io/pci-0302_10de.present" }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range eq $agent.gpus "nvidia" | ternary $nvidia (list "feature.node.kubernetes.io/amd-gpu") }}
              - matchExpressions: [{key: {{ . }}, operator: In, values: ["true"]}]
              {{- end }}
      {{- end }}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
        - {key: amd.com/gpu, operator: Exists}
        # Only the agent on a tainted node can lift the taint.
        - {key: benchwatch/fault, operator: Exists}
        {{- with $agent.tolerations }}{{ toYaml . | nindent 8 }}{{ end }}
      securityContext:
        # Only root may ask the kubelet which GPUs are taken. Jobs run as another user.
        runAsUser: 0
        runAsGroup: 0
        {{- with $agent.supplementalGroups }}
        supplementalGroups: {{ toJson . }}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          {{- include "benchwatch.image" . | nindent 10 }}
          command:
            - benchwatch-agent
            - --config=/etc/benchwatch/config/agent.toml
            - --join=/etc/benchwatch/join/agent.join
            # The kubelet lets everybody enter the folder that it makes, so the agent makes one in it.
            - --state-dir=/var/lib/benchwatch-agent/state
            - --socket=/run/benchwatch-agent/agent.sock
            - --job-user=benchwatch-job
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- if eq $agent.gpus "nvidia" }}
            # NVIDIA's runtime then adds every GPU and the driver's libraries, and no GPU is claimed.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
            {{- end }}
            {{- with $agent.env }}{{ toYaml . | nindent 12 }}{{ end }}
          securityContext:
            {{- if $agent.privileged }}
            privileged: true
            readOnlyRootFilesystem: true
            {{- else }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # These let it run jobs as another user, and end them.
            capabilities: {drop: [ALL], add: [SETUID, SETGID, KILL]}
            {{- end }}
          # An agent is ready once it answers, even if it has not joined or its node has a fault.
          startupProbe:
            exec: {command: [benchwatch, health, --alive]}
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            exec: {command: [benchwatch, health, --alive]}
            periodSeconds: 60
            timeoutSeconds: 10
            failureThreshold: 3
          resources: {{- toYaml $agent.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/benchwatch/config, readOnly: true}
            - {name: join, mountPath: /etc/benchwatch/join, readOnly: true}
            - {name: api, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            - {name: state, mountPath: /var/lib/benchwatch-agent}
            - {name: socket, mountPath: /run/benchwatch-agent}
            - {name: job-home, mountPath: /var/lib/benchwatch-job}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
            {{- if $groups }}
            - {name: config, mountPath: /etc/group, subPath: group, readOnly: true}
            {{- end }}
            {{- if $agent.kernelLogFile }}
            - {name: node-log, mountPath: /node/log, readOnly: true}
            {{- end }}
            {{- with $agent.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      # Mode 256 is 0400, which keeps a file from jobs.
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
            items:
              - {key: agent.toml, path: agent.toml, mode: 256}
              {{- if $groups }}
              - {key: group, path: group}
              {{- end }}
        # The agent starts without this Secret, and joins when it turns up.
        - name: join
          secret: {secretName: {{ include "benchwatch.joinSecret" . | quote }}, optional: true, defaultMode: 256}
        - name: api
          projected:
            defaultMode: 256
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
        # The kubelet makes its socket anew when it restarts, so the whole folder is mounted.
        - name: pod-resources
          hostPath: {path: {{ printf "%s/pod-resources" $agent.kubeletFolder | clean | quote }}, type: Directory}
        - name: state
          hostPath:
            path: {{ $agent.stateFolder | default (printf "/var/lib/benchwatch-kubernetes/%s/%s" .Release.Namespace .Release.Name) | quote }}
            type: DirectoryOrCreate
        - {name: socket, emptyDir: {}}
        - {name: job-home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        # NCCL and RCCL need more shared memory than a container's 64 MiB.
        - {name: shm, emptyDir: {medium: Memory}}
        {{- with $agent.kernelLogFile }}
        # The file is replaced when it is rotated, so its folder is mounted.
        - name: node-log
          hostPath: {path: {{ dir . | quote }}, type: Directory}
        {{- end }}
        {{- with $agent.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
