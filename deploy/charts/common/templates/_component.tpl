{{/*
Everything that a component needs. Takes a dict:
  root            the chart's context
  args            optional: more flags for the main program
  serves          optional: true for one that serves webhooks
  leaderElection  optional: false for a service whose replicas all work at once
*/}}
{{- define "common.component" -}}
{{- $component := merge (dict "elects" (ne (toString .leaderElection) "false")) . -}}
{{ include "common.crds" .root }}
{{ include "common.files" .root }}
{{ include "common.rbac" .root }}
{{- if $component.elects }}
{{ include "common.leaderElectionRBAC" .root }}
{{- end }}
{{- if .serves }}
{{ include "common.serving" .root }}
{{- end }}
{{ include "common.deployment" $component }}
{{ include "common.monitoring" .root }}
{{ include "common.componentPolicy" $component }}
{{- end }}
