# The whole image reference. Empty means windlass.local/bitcoin-network-operator:<appVersion>. Node pods run it too.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The image of Bitcoin Core nodes whose spec names none. Empty means the operator's default.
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
