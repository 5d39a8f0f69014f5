# Even a bare DatabaseRole sets the password of whatever role has its name, which admission cannot see.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-databaserole-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [databaseroles], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-pg-ca').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: a DatabaseRole can reach all data, so you must be allowed to read Secret ' + object.spec.postgresql + '-pg-ca'
      reason: Forbidden
    - expression: >-
        !has(object.spec.passwordSecret) ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.passwordSecret).check('get').allowed()
      messageExpression: >-
        'spec.passwordSecret: you may not read Secret ' + object.spec.passwordSecret + '; name one that you may read'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-databaserole-author
spec:
  policyName: windlass-databaserole-author
  validationActions: [Deny]
