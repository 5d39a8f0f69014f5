# Kubernetes adds these rules to its view, edit and admin roles. Only the operator writes status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-chaos-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [chaos.windlass.dev]
    resources: [monkeys]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-chaos-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [chaos.windlass.dev]
    resources: [monkeys]
    verbs: [create, update, patch, delete, deletecollection]
