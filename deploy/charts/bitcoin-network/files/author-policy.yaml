# The operator would otherwise copy a Secret, or run a program, for someone who may not. Core's arguments can run commands.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-bitcoin-network-author
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [bitcoin.windlass.dev]
        apiVersions: ["*"]
        resources: [bitcoinnetworks]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: programs
      expression: >-
        [object, oldObject].map(network, network == null ? [] :
          ([network.spec] + network.spec.?nodeGroups.orValue([])).filter(settings, has(settings.image) || has(settings.args)).
            map(settings, [settings.?image.orValue('')] + settings.?args.orValue([])))
  validations:
    - expression: >-
        variables.programs[0].all(program, program in variables.programs[1]) ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: only someone who may create pods here may set a node's image or args
      reason: Forbidden
    - expression: >-
        !has(object.spec.secret) ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.secret).check('get').allowed()
      messageExpression: "'spec.secret names Secret ' + object.spec.secret + ', which you may not get'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-bitcoin-network-author
spec:
  policyName: windlass-bitcoin-network-author
  validationActions: [Deny]
