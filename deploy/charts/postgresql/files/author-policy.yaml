# The operator would otherwise read a Secret, or run an image, for someone who may not.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-postgresql-author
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
        !has(object.spec.passwordSecret) ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.passwordSecret).check('get').allowed()
      messageExpression: >-
        'spec.passwordSecret: you may not read Secret ' + object.spec.passwordSecret + '; name one that you may read'
      reason: Forbidden
    - expression: >-
        !has(object.spec.image) || oldObject != null && oldObject.spec.?image.orValue('') == object.spec.image ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: "spec.image: only someone who may create pods here may choose an image; use spec.version"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-postgresql-author
spec:
  policyName: windlass-postgresql-author
  validationActions: [Deny]
