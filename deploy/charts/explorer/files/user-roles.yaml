# Kubernetes adds these rules to its view role, and so to edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: windlass-explorer-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [explorer.windlass.dev]
    resources: [bitcoinblocks, bitcointransactions]
    verbs: [get, list]
