# Kubernetes adds these rules to its view, edit and admin roles. Only the operator writes status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-bitcoin-network-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [bitcoin.windlass.dev]
    resources: [bitcoinnetworks, bitcoinscenarios]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-bitcoin-network-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [bitcoin.windlass.dev]
    resources: [bitcoinnetworks, bitcoinscenarios]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [bitcoin.windlass.dev]
    resources: [bitcoinnetworks/scale]
    verbs: [get, update, patch]
