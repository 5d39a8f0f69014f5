{{- /*
Helm installs this kind after the Deployment and removes it before, so no APIService is left that nothing serves.
The explorer, or cert-manager, fills in caBundle.
*/ -}}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.explorer.windlass.dev
  labels: {{- include "common.labels" . | nindent 4 }}
  {{- with include "common.trustAnnotations" . | fromYaml }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  group: explorer.windlass.dev
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service:
    name: {{ include "common.name" . }}
    namespace: {{ .Release.Namespace }}
    port: 443
