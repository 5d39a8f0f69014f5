# A Database adopts, hands over or drops whatever database has its name, which admission cannot see.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-database-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [databases], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-pg-ca').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: a Database can take over any database, so you must be allowed to read Secret ' + object.spec.postgresql + '-pg-ca'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-database-author
spec:
  policyName: windlass-database-author
  validationActions: [Deny]
