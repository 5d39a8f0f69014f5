# A drill creates a server, and runs its author's SQL there as the applications' user.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-restoredrill-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [restoredrills], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-app').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: a drill queries the data, so you must be allowed to read Secret ' + object.spec.postgresql + '-app'
      reason: Forbidden
    - expression: >-
        authorizer.group('database.windlass.dev').resource('postgresqls').namespace(request.namespace).check('create').allowed()
      message: "a drill creates a scratch server, so you must be allowed to create postgresqls here"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-restoredrill-author
spec:
  policyName: windlass-restoredrill-author
  validationActions: [Deny]
