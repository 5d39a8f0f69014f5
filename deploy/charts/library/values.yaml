# The whole image reference. Empty means windlass.local/library-operator:<appVersion>.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The namespaces to watch, and the only ones in which the operator has rights. Empty means all.
namespaces: []

# One replica leads; the others stand by.
replicas: 1

# Let an installed cert-manager keep the webhook's certificates, in place of the component itself.
certManager: false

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
