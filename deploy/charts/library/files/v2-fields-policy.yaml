# A v1 manifest that replaces a Book lacks the annotation with its v2 fields. The webhook service puts it back; without
# that service, this refuses the loss. It also keeps changes to those fields within the schema of v2.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: windlass-library-v2-fields
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    resourceRules:
      - {apiGroups: [library.windlass.dev], apiVersions: [v1], resources: [books], operations: [UPDATE]}
  validations:
    - expression: >-
        object.metadata.?annotations[?'library.windlass.dev/v2-fields'] == oldObject.metadata.?annotations[?'library.windlass.dev/v2-fields']
      message: >-
        metadata.annotations: this would change authors, isbn or copies, which v1 carries in library.windlass.dev/v2-fields;
        use kubectl edit or patch, or use v2
      reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: windlass-library-v2-fields
spec:
  policyName: windlass-library-v2-fields
  validationActions: [Deny]
