{{ include "common.component" (dict "root" . "leaderElection" false "serves" true) }}
