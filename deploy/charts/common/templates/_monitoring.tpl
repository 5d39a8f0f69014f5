{{/* What the Prometheus operator and Grafana's sidecar pick up. A chart without alerts or a dashboard renders none. */}}
{{- define "common.monitoring" -}}
{{- $wanted := .Values.monitoring | default dict }}
{{- $labels := merge (deepCopy ($wanted.labels | default dict)) (include "common.labels" . | fromYaml) }}
{{- $metadata := dict "name" (include "common.name" .) "namespace" .Release.Namespace "labels" $labels }}
{{- if $wanted.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "common.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    {{- /* A series' namespace is that of the resource, which the operator's own must not replace. */}}
    - {port: metrics, honorLabels: true}
{{- end }}
{{- with and $wanted.rules (.Files.Get "monitoring/alerts.yaml") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- nindent 2 . }}
{{- end }}
{{- with and $wanted.dashboards (.Files.Get "monitoring/dashboard.json") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $metadata.name }}-dashboard
  namespace: {{ $metadata.namespace }}
  labels: {{- merge (deepCopy $labels) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data: {{- dict (printf "windlass-%s.json" $.Chart.Name) . | toYaml | nindent 2 }}
{{- end }}
{{- end }}
