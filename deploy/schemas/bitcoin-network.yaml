properties:
  coreImage: {$ref: '#/definitions/image'}
  networkPolicy:
    properties:
      namespaces: {$ref: '#/definitions/namespaces'}
      clientsFrom: {$ref: '#/definitions/peers'}
