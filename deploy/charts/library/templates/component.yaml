{{ include "common.component" (dict "root" . "serves" true) }}
