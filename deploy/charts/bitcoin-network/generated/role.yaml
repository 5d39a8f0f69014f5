---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-bitcoin-network-operator
rules:
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  - services
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - bitcoin.windlass.dev
  resources:
  - bitcoinnetworks
  - bitcoinscenarios
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - bitcoin.windlass.dev
  resources:
  - bitcoinnetworks/status
  - bitcoinscenarios/status
  verbs:
  - update
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
