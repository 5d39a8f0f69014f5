# The operator would otherwise open a bucket, or copy a server, for someone who may not.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-restore-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [postgresqls], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        !object.spec.?restore.?postgresql.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.restore.postgresql + '-pg-ca').check('get').allowed()
      messageExpression: >-
        'spec.restore.postgresql: a clone copies all data, so you must be allowed to read Secret ' + object.spec.restore.postgresql + '-pg-ca'
      reason: Forbidden
    - expression: >-
        !object.spec.?restore.?credentialsSecret.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.restore.credentialsSecret).check('get').allowed()
      messageExpression: >-
        'spec.restore.credentialsSecret: you may not read Secret ' + object.spec.restore.credentialsSecret + '; name one that you may read'
      reason: Forbidden
    - expression: >-
        !object.spec.?restore.?encryptionSecret.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.restore.encryptionSecret).check('get').allowed()
      messageExpression: >-
        'spec.restore.encryptionSecret: you may not read Secret ' + object.spec.restore.encryptionSecret + '; name one that you may read'
      reason: Forbidden
    - expression: >-
        !object.spec.?restore.?ambientIdentity.orValue(false) ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: "spec.restore.ambientIdentity: only someone who may create pods here may use their cloud identity; give credentialsSecret"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-restore-author
spec:
  policyName: windlass-restore-author
  validationActions: [Deny]
