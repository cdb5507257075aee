{{- if and .Values.agent.enabled .Values.agent.admissionPolicy }}
{{- $name := include "benchwatch.clusterName" . }}
# A role cannot name a caller's own Node, or a part of one. This policy narrows the agents' roles to that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "benchwatch.labels" (list . "agent") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [events]}
  matchConditions:
    - name: is-an-agent
      expression: >-
        request.userInfo.username ==
        'system:serviceaccount:{{ .Release.Namespace }}:{{ include "benchwatch.name" . }}-agent'
  variables:
    - name: isEvent
      expression: request.resource.resource == 'events'
    - name: ownNode
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([''])[0]
    # As maps, the two Nodes can be compared without a list of their fields, which Kubernetes adds to.
    - {name: old, expression: dyn(oldObject)}
    - {name: new, expression: dyn(object)}
  validations:
    - message: a benchwatch agent may write only about the Node that it runs on
      reason: Forbidden
      expression: >-
        variables.ownNode != '' && (variables.isEvent
        ? variables.new.involvedObject.kind == 'Node' && variables.new.involvedObject.name == variables.ownNode
        : request.name == variables.ownNode)
    {{- range $part, $free := dict "metadata" (list "labels" "annotations" "managedFields") "spec" (list "taints") "status" (list "conditions") }}
    - message: a benchwatch agent may not change this part of a Node's {{ $part }}
      reason: Forbidden
      expression: >-
        variables.isEvent || [variables.old, variables.new].all(node, node.{{ $part }}.all(field,
        field in {{ toJson $free }} || variables.old.{{ $part }}[?field] == variables.new.{{ $part }}[?field]))
    {{- end }}
    {{- range list "labels" "annotations" }}
    - message: a benchwatch agent may change only {{ . }} that begin with benchwatch/
      reason: Forbidden
      expression: >-
        variables.isEvent || [variables.old, variables.new].all(node, node.metadata.?{{ . }}.orValue({}).all(key,
        key.startsWith('benchwatch/') ||
        variables.old.metadata.?{{ . }}[?key] == variables.new.metadata.?{{ . }}[?key]))
    {{- end }}
    - message: a benchwatch agent may change only the condition BenchwatchFault
      reason: Forbidden
      expression: >-
        variables.isEvent ||
        variables.old.status.?conditions.orValue([]).filter(c, c.type != 'BenchwatchFault') ==
        variables.new.status.?conditions.orValue([]).filter(c, c.type != 'BenchwatchFault')
    - message: a benchwatch agent may change only the taint benchwatch/fault with the effect NoSchedule
      reason: Forbidden
      expression: >-
        variables.isEvent ||
        variables.old.spec.?taints.orValue([]).filter(t, t.key != 'benchwatch/fault' || t.effect != 'NoSchedule') ==
        variables.new.spec.?taints.orValue([]).filter(t, t.key != 'benchwatch/fault' || t.effect != 'NoSchedule')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "benchwatch.labels" (list . "agent") | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
