{{ include "common.component" (dict "root" . "args" (list (printf "--agent-image=%s" (include "common.image" .)))) }}
