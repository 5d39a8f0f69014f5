# A Postgresql can hold a password, so the edit and admin roles, which read Secrets, get these rules and view gets none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-postgresql-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [database.windlass.dev]
    resources: [postgresqls, backups, restoredrills, databases, databaseroles, migrations, poolers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [database.windlass.dev]
    resources: [postgresqls/scale, poolers/scale]
    verbs: [get, update, patch]
