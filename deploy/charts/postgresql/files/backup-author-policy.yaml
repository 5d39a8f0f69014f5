# A backup exports all of a server's data, so its author must hold the authority that signs a superuser's certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-backup-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [backups], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-pg-ca').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: a backup exports all data, so you must be allowed to read Secret ' + object.spec.postgresql + '-pg-ca'
      reason: Forbidden
    - expression: >-
        !object.spec.?credentialsSecret.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.credentialsSecret).check('get').allowed()
      messageExpression: >-
        'spec.credentialsSecret: you may not read Secret ' + object.spec.credentialsSecret + '; name one that you may read'
      reason: Forbidden
    - expression: >-
        !object.spec.?encryptionSecret.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.encryptionSecret).check('get').allowed()
      messageExpression: >-
        'spec.encryptionSecret: you may not read Secret ' + object.spec.encryptionSecret + '; name one that you may read'
      reason: Forbidden
    - expression: >-
        !object.spec.?ambientIdentity.orValue(false) ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: "spec.ambientIdentity: only someone who may create pods here may use their cloud identity; give credentialsSecret"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-backup-author
spec:
  policyName: windlass-backup-author
  validationActions: [Deny]
