---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-library-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - books.library.windlass.dev
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - update
  - watch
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
  - greetings/status
  - loans/status
  verbs:
  - update
- apiGroups:
  - library.windlass.dev
  resources:
  - greetings
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - library.windlass.dev
  resources:
  - loans
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: windlass-library-operator
  namespace: windlass-system
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - library-operator-ca
  resources:
  - secrets
  verbs:
  - list
  - update
  - watch
