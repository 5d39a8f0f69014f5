# A Migration has the operator read ConfigMaps, and run them with the password of a database's owner.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-migration-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [database.windlass.dev], apiVersions: ["*"], resources: [migrations], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: toCheck
      expression: >-
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed() ? [] : object.spec.configMaps
  validations:
    - expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.postgresql + '-app').check('get').allowed()
      messageExpression: >-
        'spec.postgresql: the files run as the owner, so you must be allowed to read Secret ' + object.spec.postgresql + '-app'
      reason: Forbidden
    # Which Secret holds the owner's password is known only later, and can change.
    - expression: >-
        !has(object.spec.database) || authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      message: "spec.database: any role may own it, so you must be allowed to read every Secret here; leave it out for the applications' database"
      reason: Forbidden
    # CEL's cost limit allows an expression two checks, which rules out a loop.
    - expression: size(variables.toCheck) <= 4
      message: "spec.configMaps: to name more than 4, you must be allowed to read every ConfigMap here"
      reason: Forbidden
    - expression: >-
        size(variables.toCheck) <= 0 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.toCheck[0]).check('get').allowed()
      messageExpression: "'spec.configMaps: you may not read ConfigMap ' + object.spec.configMaps[0]"
      reason: Forbidden
    - expression: >-
        size(variables.toCheck) <= 1 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.toCheck[1]).check('get').allowed()
      messageExpression: "'spec.configMaps: you may not read ConfigMap ' + object.spec.configMaps[1]"
      reason: Forbidden
    - expression: >-
        size(variables.toCheck) <= 2 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.toCheck[2]).check('get').allowed()
      messageExpression: "'spec.configMaps: you may not read ConfigMap ' + object.spec.configMaps[2]"
      reason: Forbidden
    - expression: >-
        size(variables.toCheck) <= 3 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.toCheck[3]).check('get').allowed()
      messageExpression: "'spec.configMaps: you may not read ConfigMap ' + object.spec.configMaps[3]"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-migration-author
spec:
  policyName: windlass-migration-author
  validationActions: [Deny]
