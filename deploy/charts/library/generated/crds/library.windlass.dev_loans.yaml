---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: loans.library.windlass.dev
spec:
  group: library.windlass.dev
  names:
    categories:
    - windlass
    kind: Loan
    listKind: LoanList
    plural: loans
    singular: loan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.book
      name: Book
      type: string
    - jsonPath: .spec.borrower
      name: Borrower
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.dueAt
      name: Due
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Loan asks for a copy of a Book. Loans get copies in the order
          of their creation, and deleting one returns its copy.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says who wants which book.
            properties:
              book:
                description: book names a Book in this namespace. It cannot be changed.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: give the Book's metadata.name, not its title
                  rule: self.matches('^[a-z0-9][-.a-z0-9]*$')
                - message: a loan is for one book; create another Loan
                  rule: self == oldSelf
              borrower:
                description: borrower is who borrows it, up to 256 characters.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: a borrower cannot be blank; say who borrows the book
                  rule: self.trim() != ''
              period:
                default: 14d
                description: period is how long the copy may be kept, from when it
                  is lent. Lengthen it to renew the loan.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a length of time with its unit, as in 500ms, 10s,
                    1h30m or 14d
                  rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d)
                    *)+$')
            required:
            - book
            - borrower
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says whether they have it.
            properties:
              conditions:
                description: conditions hold Ready, which is true while the loan is
                  Active.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              dueAt:
                description: dueAt is when the loan falls overdue.
                format: date-time
                type: string
              lentAt:
                description: lentAt is when the borrower got the copy.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: phase is Waiting, Active or Overdue.
                enum:
                - Waiting
                - Active
                - Overdue
                type: string
              ticket:
                description: ticket orders the Loans that were created in one second.
                  It is the resource version at which this one was first seen.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
