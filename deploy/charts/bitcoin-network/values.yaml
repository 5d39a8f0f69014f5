# A private registry, with an optional path, that holds every default image.
registry: ""
# The whole image reference. Empty means <registry>/bitcoin-network-operator:<appVersion>. Node pods run it too.
image: ""
imagePullPolicy: IfNotPresent
# As in a pod. New node pods get them too, and need Secrets of these names in their own namespace.
imagePullSecrets: []

# The image of Bitcoin Core nodes whose spec names none. Empty means bitcoin/bitcoin:30.
coreImage: ""

# The namespaces to watch, and the only ones in which the operator has rights. Empty means all.
namespaces: []

# One replica leads; the others stand by.
replicas: 1

logLevel: info
logFormat: json
extraArgs: []

resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 256Mi}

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
  # The namespaces whose node pods get policies too.
  namespaces: []
  # Who may connect to those pods besides Windlass itself. The default is every pod of the same namespace.
  clientsFrom:
    - podSelector: {}
