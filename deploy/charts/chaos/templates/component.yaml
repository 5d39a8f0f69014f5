{{- /* common/templates/_component.tpl lists the other keys that this dict takes. */ -}}
{{ include "common.component" (dict "root" .) }}
