# The whole image reference. Empty means windlass.local/postgresql-operator:<appVersion>.
image: ""
imagePullPolicy: IfNotPresent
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
  # The image of a new server, by major version. A server that has data keeps the image that it has.
  images:
    "17": postgres:17-trixie
    "18": postgres:18-trixie

pgbouncer:
  # The image of every Pooler that names none. Changing it replaces their pods.
  image: ghcr.io/cloudnative-pg/pgbouncer:1.25.2
