# Kubernetes adds these rules to its view, edit and admin roles. Only the operator writes status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-library-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [library.windlass.dev]
    resources: [books, loans, greetings]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-library-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [library.windlass.dev]
    resources: [books, loans, greetings]
    verbs: [create, update, patch, delete, deletecollection]
