# A private registry, with an optional path, that holds every default image.
registry: ""
# The whole image reference. Empty means <registry>/explorer:<appVersion>.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The namespaces whose networks are served, and the only ones in which the explorer may get Secrets. Empty means all.
namespaces: []

# Every replica serves. While none does, no namespace in the cluster can finish being deleted.
replicas: 2

# Let an installed cert-manager keep the server's certificates, in place of the component itself.
certManager: false

logLevel: info
logFormat: json
extraArgs: []

resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 512Mi}

nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}

monitoring:
  # These two need the Prometheus operator's CRDs.
  podMonitor: false
  rules: false
  # A ConfigMap for Grafana's sidecar.
  dashboards: false
  # More labels for all three, such as the one that your Prometheus selects by.
  labels: {}

networkPolicy:
  enabled: false
  # Who may read the metrics, as in a NetworkPolicy's `from`. Empty means nobody.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
