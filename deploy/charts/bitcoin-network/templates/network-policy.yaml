{{- $operator := include "common.componentPeer" (dict "root" . "name" (include "common.name" .)) | fromYaml }}
{{- $explorer := include "common.componentPeer" (dict "root" . "name" "explorer") | fromYaml }}
{{- $nodes := include "common.workloadPeer" (dict "root" . "kind" "bitcoin-network") | fromYaml }}
{{- /* 18443 is RPC, 18444 the peer protocol, and the other two Core's ZMQ. */}}
{{ include "common.workloadPolicies" (dict "root" . "kind" "bitcoin-network" "rules" (list
  (dict "ports" (list 18443 18444 28332 28333) "from" .Values.networkPolicy.clientsFrom)
  (dict "ports" (list 18443) "from" (list $operator $explorer))
  (dict "ports" (list 18444) "from" (list $nodes)))) }}
