# A private registry, with an optional path, that holds every default image.
registry: ""
# The whole image reference. Empty means <registry>/postgresql-operator:<appVersion>.
image: ""
imagePullPolicy: IfNotPresent
# As in a pod. New database and pooler pods get them too, and need Secrets of these names in their own namespace.
imagePullSecrets: []

# The namespaces to watch, and the only ones in which the operator has rights. Empty means all.
namespaces: []

# One replica leads; the others stand by.
replicas: 1

logLevel: info
logFormat: json
extraArgs: []

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 1Gi}

nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}

postgres:
  # The image of a new server, by major version. Empty means postgres:<major>-trixie.
  # A server that has data keeps the image that it has.
  images:
    "17": ""
    "18": ""

pgbouncer:
  # The image of every Pooler that names none. Changing it replaces their pods.
  # Empty means ghcr.io/cloudnative-pg/pgbouncer:1.25.2.
  image: ""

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
  # The namespaces whose database and pooler pods get policies too.
  namespaces: []
  # Who may connect to those pods besides Windlass itself. The default is every pod of the same namespace.
  clientsFrom:
    - podSelector: {}
