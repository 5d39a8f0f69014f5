{{/* The Service of a component that serves webhooks, and its certificates if cert-manager keeps them. */}}
{{- define "common.serving" -}}
{{- $name := include "common.name" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "common.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "common.labels" . | nindent 4 }}
spec:
  selector: {{- include "common.selectorLabels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
{{- if .Values.certManager }}
{{- $authority := dict "isCA" true "commonName" (printf "%s-ca" $name) "duration" "87600h" "privateKey" (dict "rotationPolicy" "Never") }}
{{- $leaf := dict "dnsNames" (list (printf "%s.%s.svc" $name .Release.Namespace)) }}
{{- /* The authority keeps its key when it is renewed, so that the old caBundle and the new vouch for the same leaves. */}}
{{- range list
  (list "Issuer" "root" (dict "selfSigned" dict))
  (list "Certificate" "authority" (merge (dict "secretName" (printf "%s-authority" $name) "issuerRef" (dict "name" (printf "%s-root" $name))) $authority))
  (list "Issuer" "authority" (dict "ca" (dict "secretName" (printf "%s-authority" $name))))
  (list "Certificate" "serving" (merge (dict "secretName" (printf "%s-serving" $name) "issuerRef" (dict "name" (printf "%s-authority" $name))) $leaf)) }}
---
apiVersion: cert-manager.io/v1
kind: {{ index . 0 }}
metadata:
  name: {{ $name }}-{{ index . 1 }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "common.labels" $ | nindent 4 }}
spec: {{- index . 2 | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* The annotations of an object whose caBundle must vouch for the component. */}}
{{- define "common.trustAnnotations" -}}
{{- if .Values.certManager }}
cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "common.name" . }}-serving
{{- end }}
{{- end }}
