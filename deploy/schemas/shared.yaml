# The values that every chart takes. tools/schema merges a chart's own file into this, as its values.schema.json.
$schema: http://json-schema.org/draft-07/schema#
type: object
additionalProperties: false
required: [replicas]
properties:
  registry: {type: string, pattern: '^([A-Za-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)*/?)?$'}
  image: {$ref: '#/definitions/image'}
  imagePullPolicy: {enum: [Always, IfNotPresent, Never]}
  imagePullSecrets:
    type: array
    uniqueItems: true
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, pattern: '^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$'}
  namespaces: {$ref: '#/definitions/namespaces'}
  replicas: {type: integer, minimum: 0}
  logLevel: {type: string, pattern: '^(?i:debug|info|warn|error)$'}
  logFormat: {type: string, pattern: '^(?i:json|text)$'}
  extraArgs: {type: array, items: {type: string}}
  resources:
    type: object
    additionalProperties: false
    properties:
      requests: {$ref: '#/definitions/quantities'}
      limits: {$ref: '#/definitions/quantities'}
  nodeSelector: {$ref: '#/definitions/strings'}
  tolerations:
    type: array
    items:
      type: object
      additionalProperties: false
      properties:
        key: {type: string}
        operator: {type: string}
        value: {type: string}
        effect: {type: string}
        tolerationSeconds: {type: integer}
  priorityClassName: {type: string}
  podAnnotations: {$ref: '#/definitions/strings'}
  monitoring:
    type: object
    additionalProperties: false
    properties:
      podMonitor: {type: boolean}
      rules: {type: boolean}
      dashboards: {type: boolean}
      labels: {$ref: '#/definitions/strings'}
  networkPolicy:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      metricsFrom: {$ref: '#/definitions/peers'}
  # Helm adds these two: a parent chart's values, and those of the library chart.
  global: {type: object}
  common: {type: object}
definitions:
  image: {type: string, pattern: '^[A-Za-z0-9._:/@-]*$'}
  namespaces:
    type: array
    items: {type: string, maxLength: 63, pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$'}
  strings: {type: object, additionalProperties: {type: string}}
  quantities: {type: object, additionalProperties: {type: [string, number]}}
  # A misspelt selector would be dropped, and the policy would then admit more than it says.
  selector:
    type: object
    additionalProperties: false
    properties:
      matchLabels: {$ref: '#/definitions/strings'}
      matchExpressions: {type: array, items: {type: object}}
  peers:
    type: array
    items:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        podSelector: {$ref: '#/definitions/selector'}
        namespaceSelector: {$ref: '#/definitions/selector'}
        ipBlock: {type: object}
