---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-library-operator
rules:
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - library.windlass.dev
  resources:
  - books
  verbs:
  - list
  - watch
- apiGroups:
  - library.windlass.dev
  resources:
  - books/status
  verbs:
  - update
