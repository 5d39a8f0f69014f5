{{- define "common.deployment" -}}
{{- $name := include "common.name" .root }}
{{- $values := .root.Values }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .root.Release.Namespace }}
  labels: {{- include "common.labels" .root | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- include "common.selectorLabels" .root | nindent 6 }}
  template:
    metadata:
      labels: {{- include "common.labels" .root | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- with $values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with $values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
        {{- /* By default a pod waits five minutes on a lost node. */}}
        {{- range list "not-ready" "unreachable" }}
        - {key: node.kubernetes.io/{{ . }}, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
        {{- end }}
        {{- with $values.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "common.selectorLabels" .root | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $name }}
          image: {{ include "common.image" .root | quote }}
          imagePullPolicy: {{ $values.imagePullPolicy | default "IfNotPresent" }}
          command: [/{{ $name }}]
          args:
            - --log-level={{ $values.logLevel | default "info" }}
            - --log-format={{ $values.logFormat | default "json" }}
            {{- with $values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- if $values.certManager }}
            - --cert-dir=/certificate
            {{- end }}
            {{- range concat (.args | default list) ($values.extraArgs | default list) }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            {{- if .serves }}
            - {name: https, containerPort: 9443}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if $values.certManager }}
          volumeMounts:
            - {name: certificate, mountPath: /certificate, readOnly: true}
      volumes:
        - {name: certificate, secret: {secretName: {{ $name }}-serving}}
      {{- end }}
{{- end }}
