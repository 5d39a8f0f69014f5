{{- /* The role is Kubernetes' own. It reads the one ConfigMap that says how the API server identifies itself. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: windlass-explorer-front-proxy
  namespace: kube-system
  labels: {{- include "common.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
  - kind: ServiceAccount
    name: {{ include "common.name" . }}
    namespace: {{ .Release.Namespace }}
