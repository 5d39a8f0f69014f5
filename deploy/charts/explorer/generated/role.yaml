---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-explorer
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - apiregistration.k8s.io
  resourceNames:
  - v1.explorer.windlass.dev
  resources:
  - apiservices
  verbs:
  - list
  - update
  - watch
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - bitcoin.windlass.dev
  resources:
  - bitcoinnetworks
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: windlass-explorer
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
  - explorer-ca
  resources:
  - secrets
  verbs:
  - list
  - update
  - watch
