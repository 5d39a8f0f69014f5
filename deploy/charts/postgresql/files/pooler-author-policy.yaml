# A pooler is another way into a server, and its image runs with a certificate that reads roles' verifiers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-pooler-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [poolers], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-app').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: a pooler leads to the data, so you must be allowed to read Secret ' + object.spec.postgresql + '-app'
      reason: Forbidden
    - expression: >-
        !has(object.spec.image) || oldObject != null && oldObject.spec.?image.orValue('') == object.spec.image ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: "spec.image: only someone who may create pods here may choose an image; leave it out"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-pooler-author
spec:
  policyName: windlass-pooler-author
  validationActions: [Deny]
