---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: greetings.library.windlass.dev
spec:
  group: library.windlass.dev
  names:
    categories:
    - windlass
    kind: Greeting
    listKind: GreetingList
    plural: greetings
    singular: greeting
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.message
      name: Message
      type: string
    - jsonPath: .status.configMap
      name: ConfigMap
      type: string
    - jsonPath: .status.count
      name: Greeted
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Greeting is a message that is logged, sent as an Event and kept
          in the ConfigMap <name>-greeting.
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
            description: spec is what to say, and how often.
            properties:
              interval:
                description: interval, if set, repeats the message. It is at least
                  1s.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: the interval must be at least 1s; remove it to greet once
                  rule: 'self.matches(''[dD]'') ? self.matches(''[1-9]'') : duration(self.lowerAscii().replace(''
                    '', '''')) >= duration(''1s'')'
                - message: give a length of time with its unit, as in 500ms, 10s,
                    1h30m or 14d
                  rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d)
                    *)+$')
              message:
                description: message is the text, up to 16,384 characters. An Event
                  holds its first 1,000 bytes.
                maxLength: 16384
                minLength: 1
                type: string
            required:
            - message
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says when it was last said.
            properties:
              conditions:
                description: conditions hold Ready, which is true while the ConfigMap
                  has the message.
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
              configMap:
                description: configMap names the ConfigMap, which has the message
                  under the key message.
                type: string
              count:
                description: count is how often the message was said on creation,
                  on a change or on the timer.
                format: int64
                type: integer
              greetedAt:
                description: greetedAt is the last of those times.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  was last said.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters, because it is a label
            of the ConfigMap
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
