# The operator would otherwise evict pods for someone who may not.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-chaos-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [chaos.windlass.dev], apiVersions: ["*"], resources: [monkeys], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: authorizer.group('').resource('pods').subresource('eviction').namespace(request.namespace).check('create').allowed()
      messageExpression: "'spec: you may not evict pods in ' + request.namespace + '; a Monkey needs the right to create pods/eviction there'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-chaos-author
spec:
  policyName: windlass-chaos-author
  validationActions: [Deny]
