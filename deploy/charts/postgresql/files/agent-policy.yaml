# RBAC limits an agent to its own server's objects. This limits what it may change in them: with other labels,
# a pod or an EndpointSlice would draw another Service's traffic.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-postgresql-agent
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: postgresql-operator}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, configmaps], operations: [UPDATE]}
      - {apiGroups: [discovery.k8s.io], apiVersions: [v1], resources: [endpointslices], operations: [UPDATE]}
  matchConditions:
    - name: by-an-agent
      expression: request.userInfo.username.startsWith('system:serviceaccount:') && request.userInfo.username.endsWith('-pg-agent')
  variables:
    - {name: was, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: now, expression: "object.metadata.?labels.orValue({})"}
  validations:
    - expression: >-
        [variables.was, variables.now].all(labels, labels.all(key, key == 'windlass.dev/role' ||
          key in variables.was && key in variables.now && variables.was[key] == variables.now[key]))
      message: an agent may change no label but windlass.dev/role
    - expression: >-
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([])
      message: an agent may change no finalizer or owner
    - expression: request.resource.resource != 'pods' || object.spec == oldObject.spec
      message: an agent may not change a pod's spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-postgresql-agent
spec:
  policyName: windlass-postgresql-agent
  validationActions: [Deny]
