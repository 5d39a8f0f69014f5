{{- $operator := include "common.componentPeer" (dict "root" . "name" (include "common.name" .)) | fromYaml }}
{{- $servers := include "common.workloadPeer" (dict "root" . "kind" "postgresql") | fromYaml }}
{{- $poolers := include "common.workloadPeer" (dict "root" . "kind" "pooler") | fromYaml }}
{{- $clients := dict "ports" (list 5432) "from" .Values.networkPolicy.clientsFrom }}
{{- /* 7432 is the agent's port. Poolers follow its status stream. */}}
{{ include "common.workloadPolicies" (dict "root" . "kind" "postgresql" "rules" (list $clients
  (dict "ports" (list 5432 7432) "from" (list $operator $servers $poolers)))) }}
{{ include "common.workloadPolicies" (dict "root" . "kind" "pooler" "rules" (list $clients
  (dict "ports" (list 5432) "from" (list $operator)))) }}
