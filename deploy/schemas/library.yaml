properties:
  certManager: {type: boolean}
