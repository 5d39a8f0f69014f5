---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: books.library.windlass.dev
spec:
  group: library.windlass.dev
  names:
    categories:
    - windlass
    kind: Book
    listKind: BookList
    plural: books
    singular: book
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.title
      name: Title
      type: string
    - jsonPath: .spec.author
      name: Author
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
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
        description: Book is an entry in a library's catalogue.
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
            description: spec says which book this is.
            properties:
              author:
                description: author is who wrote the book, or the first of those who
                  did, up to 1,024 characters. It cannot be blank.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: an author cannot be blank; say who wrote the book
                  rule: self.trim() != ''
              title:
                description: title is the book's title, up to 1,024 characters. It
                  cannot be blank.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: a title cannot be blank; give the book's title
                  rule: self.trim() != ''
            required:
            - author
            - title
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is what the operator last saw. Until it has seen the
              Book, observedGeneration is -1.
            properties:
              available:
                description: available is the number of copies that are not lent.
                format: int32
                type: integer
              conditions:
                description: |-
                  conditions hold Ready, which is true once the operator has catalogued the book, unless another Book in the
                  namespace had its ISBN first.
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
              isbn:
                description: isbn is the book's ISBN as 13 digits.
                type: string
              lentTo:
                description: lentTo are the Loans that hold a copy. A Loan becomes
                  Active only by being listed here.
                items:
                  description: Holder is a Loan that holds a copy.
                  properties:
                    name:
                      description: name is the Loan's name.
                      maxLength: 253
                      type: string
                    uid:
                      description: uid tells it from a later Loan of that name.
                      type: string
                  required:
                  - name
                  - uid
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              waiting:
                description: waiting is the number of Loans that wait for a copy.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.title
      name: Title
      type: string
    - jsonPath: .spec.authors[0]
      name: Author
      type: string
    - jsonPath: .spec.copies
      name: Copies
      type: integer
    - jsonPath: .status.available
      name: Available
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.isbn
      name: ISBN
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v2
    schema:
      openAPIV3Schema:
        description: Book is an entry in a library's catalogue.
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
            description: spec says which book this is.
            properties:
              authors:
                description: authors are who wrote the book, from 1 to 64. The first
                  is the author of v1.
                items:
                  maxLength: 1024
                  type: string
                  x-kubernetes-validations:
                  - message: an author cannot be blank; say who wrote the book
                    rule: self.trim() != ''
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              copies:
                default: 1
                description: copies is how many the library owns, up to 1,000. Lowering
                  it recalls no loan.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              isbn:
                description: isbn has 10 or 13 digits, with any hyphens or spaces.
                  Quote it, or YAML may take it for a number.
                maxLength: 48
                type: string
                x-kubernetes-validations:
                - message: an ISBN has 10 digits, of which the last may be X, or 13
                    that start with 978 or 979
                  rule: self.matches(r'(?i)^[\s\p{Z}\p{Pd}\p{Cf}]*(ISBN[\s\p{Z}\p{Pd}\p{Cf}]*(1[03][\s\p{Z}\p{Pd}\p{Cf}]*)?:?)?(([\s\p{Z}\p{Pd}\p{Cf}]*\d){9}[\s\p{Z}\p{Pd}\p{Cf}]*[\dX]|[\s\p{Z}\p{Pd}\p{Cf}]*9[\s\p{Z}\p{Pd}\p{Cf}]*7[\s\p{Z}\p{Pd}\p{Cf}]*[89]([\s\p{Z}\p{Pd}\p{Cf}]*\d){10})[\s\p{Z}\p{Pd}\p{Cf}]*$')
                - message: the check digit does not fit the others; look for a wrong
                    digit or two swapped ones
                  rule: '[self.findAll(''[0-9Xx]'').map(c, c in [''X'', ''x''] ? 10
                    : int(c))].all(d, size(d) in [10, 12] ? [1, 2, 3, 4, 5, 6, 7,
                    8, 9, 10].map(i, d[size(d) - i] * i).sum() % 11 == 0 : size(d)
                    < 13 || [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13].map(i, d[size(d)
                    - i] * (3 - i % 2 * 2)).sum() % 10 == 0)'
              title:
                description: title is the book's title, up to 1,024 characters. It
                  cannot be blank.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: a title cannot be blank; give the book's title
                  rule: self.trim() != ''
            required:
            - authors
            - title
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is what the operator last saw. Until it has seen the
              Book, observedGeneration is -1.
            properties:
              available:
                description: available is the number of copies that are not lent.
                format: int32
                type: integer
              conditions:
                description: |-
                  conditions hold Ready, which is true once the operator has catalogued the book, unless another Book in the
                  namespace had its ISBN first.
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
              isbn:
                description: isbn is the book's ISBN as 13 digits.
                type: string
              lentTo:
                description: lentTo are the Loans that hold a copy. A Loan becomes
                  Active only by being listed here.
                items:
                  description: Holder is a Loan that holds a copy.
                  properties:
                    name:
                      description: name is the Loan's name.
                      maxLength: 253
                      type: string
                    uid:
                      description: uid tells it from a later Loan of that name.
                      type: string
                  required:
                  - name
                  - uid
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              waiting:
                description: waiting is the number of Loans that wait for a copy.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
