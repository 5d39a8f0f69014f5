---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: monkeys.chaos.windlass.dev
spec:
  group: chaos.windlass.dev
  names:
    categories:
    - windlass
    kind: Monkey
    listKind: MonkeyList
    plural: monkeys
    singular: monkey
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.count
      name: Count
      type: integer
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.lastRun.at
      name: Last run
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.selector
      name: Selector
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Monkey evicts random pods of its own namespace, once or on a schedule, and times their workloads' recovery.
          The namespace must be labelled chaos.windlass.dev/enabled=true, and you must be allowed to evict pods in it.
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
            description: spec says which pods are evicted, and when.
            properties:
              count:
                default: 1
                description: count is how many pods a run evicts, from 1 to 500, or
                  all that match if they are fewer.
                format: int32
                maximum: 500
                minimum: 1
                type: integer
              dryRun:
                description: dryRun chooses victims and asks their disruption budgets,
                  but evicts none.
                type: boolean
              schedule:
                description: schedule is five cron fields, such as "*/15 9-17 * *
                  mon-fri". Without one, the Monkey runs once.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'give five fields: minute, hour, day, month and weekday;
                    or remove the schedule to run once'
                  rule: self.matches(r'^\s*(@[[:alpha:]]+|\S+(\s+\S+){4})\s*$')
              selector:
                description: selector is a label selector as kubectl takes it, such
                  as "app=shop,tier in (web,api)". It cannot be empty.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: give a label selector that is not empty, such as app=shop
                    or 'tier in (web,api)'
                  rule: (self + ',').matches(r'^(\s*(!\s*[[:alnum:]][\w./-]*|[[:alnum:]][\w./-]*(\s*(==?|!=)\s*([[:alnum:]][\w.-]*)?|\s*[<>]\s*\d+|\s+(not)?in\s*\([\w.,\s-]*\))?)\s*,)+$')
              suspend:
                description: suspend holds every run back. Scheduled runs that fall
                  meanwhile are not made up for.
                type: boolean
              timeZone:
                description: 'timeZone is that of the schedule, such as Europe/Paris.
                  Default: UTC.'
                maxLength: 64
                type: string
            required:
            - selector
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is what the last run did.
            properties:
              conditions:
                description: conditions hold Ready, which is false while the Monkey
                  cannot act, or waits for a workload to recover.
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
              lastRun:
                description: lastRun is the run that victims are of.
                properties:
                  at:
                    description: at is when it started.
                    format: date-time
                    type: string
                  dryRun:
                    description: dryRun is true if it evicted nothing on purpose.
                    type: boolean
                  generation:
                    description: generation is that of the spec that it followed.
                    format: int64
                    type: integer
                  number:
                    description: number counts the runs, from 1.
                    format: int64
                    type: integer
                required:
                - at
                - generation
                - number
                type: object
              nextRunAt:
                description: nextRunAt is the schedule's next time. It is absent while
                  the Monkey is suspended or cannot act.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              victims:
                description: victims are the pods that the last run chose.
                items:
                  description: Victim is a pod that a run chose.
                  properties:
                    message:
                      description: message gives the cause of a refusal, or says that
                        the workload did not recover.
                      type: string
                    name:
                      description: name is the pod's name.
                      type: string
                    outcome:
                      description: outcome is Chosen at first, then Evicted, DryRun,
                        Refused by a disruption budget, or Spared for another cause.
                      enum:
                      - Chosen
                      - Evicted
                      - DryRun
                      - Refused
                      - Spared
                      type: string
                    recoveredAfter:
                      description: recoveredAfter is the time from the run's start
                        until the workload had as many ready pods as before.
                      type: string
                    uid:
                      description: uid tells the pod from a successor of that name.
                      type: string
                    workload:
                      description: workload is the pod's controller, if it has one.
                      properties:
                        kind:
                          description: kind is its kind, such as ReplicaSet.
                          type: string
                        name:
                          description: name is its name.
                          type: string
                        readyPods:
                          description: readyPods is how many of its pods were ready
                            before the run.
                          format: int32
                          type: integer
                        uid:
                          description: uid is its UID.
                          type: string
                      required:
                      - kind
                      - name
                      - readyPods
                      - uid
                      type: object
                  required:
                  - name
                  - outcome
                  - uid
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
