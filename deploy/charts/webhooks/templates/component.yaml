{{ include "common.component" (dict "root" . "leaderElection" false "ports" (list (dict "name" "https" "containerPort" 9443))) }}
