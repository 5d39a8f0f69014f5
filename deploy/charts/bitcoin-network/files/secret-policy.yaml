# The operator copies the named Secret into <name>-rpc, so naming one must take the right to read it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-bitcoin-network-secret
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [bitcoin.windlass.dev]
        apiVersions: ["*"]
        resources: [bitcoinnetworks]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: names-a-secret
      expression: has(object.spec.secret)
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.secret).check('get').allowed()
      messageExpression: "'spec.secret names Secret ' + object.spec.secret + ', which you may not get'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-bitcoin-network-secret
spec:
  policyName: windlass-bitcoin-network-secret
  validationActions: [Deny]
