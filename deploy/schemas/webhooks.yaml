properties:
  certManager: {type: boolean}
  failurePolicy: {enum: [Fail, Ignore]}
