properties:
  postgres:
    type: object
    additionalProperties: false
    properties:
      images:
        type: object
        additionalProperties: false
        properties:
          "17": {$ref: '#/definitions/image'}
          "18": {$ref: '#/definitions/image'}
  pgbouncer:
    type: object
    additionalProperties: false
    properties:
      image: {$ref: '#/definitions/image'}
  networkPolicy:
    properties:
      namespaces: {$ref: '#/definitions/namespaces'}
      clientsFrom: {$ref: '#/definitions/peers'}
