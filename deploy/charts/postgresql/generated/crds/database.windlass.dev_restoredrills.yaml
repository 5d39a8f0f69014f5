---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: restoredrills.database.windlass.dev
spec:
  group: database.windlass.dev
  names:
    categories:
    - windlass
    kind: RestoreDrill
    listKind: RestoreDrillList
    plural: restoredrills
    shortNames:
    - drill
    singular: restoredrill
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.postgresql
      name: Postgresql
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.lastSuccess.timeToReady
      name: Time to ready
      type: string
    - jsonPath: .status.lastSuccess.rows
      name: Rows
      type: integer
    - jsonPath: .status.lastSuccess.completedAt
      name: Last success
      type: date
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
        description: |-
          RestoreDrill proves that a server's backups restore, once or on a schedule. It restores them into a scratch server,
          checks that with SQL, reports the time taken, and deletes it.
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
            description: spec says whose backups are restored, when, and what must
              be true of them.
            properties:
              checks:
                description: checks must all hold on the restored data. Every table
                  that the applications' user may read is read as well.
                items:
                  description: DrillCheck is a query that must return true.
                  properties:
                    database:
                      description: 'database is where it runs. Default: the applications''
                        database.'
                      maxLength: 63
                      pattern: ^[^\x00]*$
                      type: string
                    name:
                      description: 'name stands for the check in messages. Default:
                        its position, from 1.'
                      maxLength: 63
                      type: string
                    query:
                      description: query is one statement that returns one boolean.
                        It runs read-only, as the applications' user.
                      maxLength: 8192
                      pattern: ^[^\x00]*[^\s\x00][^\x00]*$
                      type: string
                  required:
                  - query
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              postgresql:
                description: postgresql names the server, in this namespace. It cannot
                  change.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: postgresql cannot change; create another resource
                  rule: self == oldSelf
              schedule:
                description: schedule is five cron fields, such as "30 2 * * *". Without
                  one, it runs once.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'give five fields: minute, hour, day, month and weekday;
                    or remove the schedule to run once'
                  rule: self.matches(r'^\s*(@[[:alpha:]]+|\S+(\s+\S+){4})?\s*$')
              suspend:
                description: suspend starts no further run.
                type: boolean
              timeZone:
                description: 'timeZone is that of the schedule, such as Europe/Paris.
                  Default: UTC.'
                maxLength: 64
                type: string
              timeout:
                default: 1h
                description: timeout fails a run that takes longer, the wait for a
                  first backup included.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a timeout above zero
                  rule: self.matches('[1-9]')
                - message: give a length of time with its unit, as in 500ms, 10s,
                    1h30m or 14d
                  rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d)
                    *)+$')
            required:
            - postgresql
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is what the runs found.
            properties:
              conditions:
                description: conditions hold Ready. Without a schedule, the run ends
                  with Complete or Failed.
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
                description: lastRun is the run that is under way, or the last one.
                properties:
                  endedAt:
                    description: endedAt is absent while it is under way.
                    format: date-time
                    type: string
                  failure:
                    description: failure says why it failed.
                    type: string
                  number:
                    description: number counts the runs, from 1.
                    format: int64
                    type: integer
                  startedAt:
                    description: startedAt is when it fell due.
                    format: date-time
                    type: string
                required:
                - number
                - startedAt
                type: object
              lastSuccess:
                description: lastSuccess is the newest run that passed.
                properties:
                  completedAt:
                    description: completedAt is when the last check ended.
                    format: date-time
                    type: string
                  restore:
                    description: 'restore is the scratch server''s status.restore:
                      the backup, the moment of the data, and the restore''s own duration.'
                    properties:
                      backup:
                        description: backup is the id of the backup that the restore
                          began with.
                        type: string
                      duration:
                        description: duration is how long it took to fetch, verify
                          and recover the data.
                        type: string
                      history:
                        description: history is the one that was restored.
                        type: string
                      time:
                        description: time is the moment that the data is of.
                        format: date-time
                        type: string
                      version:
                        description: version is the backup's major version, while
                          the pods change to it.
                        format: int32
                        type: integer
                    type: object
                  rows:
                    description: rows counts their rows.
                    format: int64
                    type: integer
                  run:
                    description: run is its number.
                    format: int64
                    type: integer
                  tables:
                    description: tables counts the tables and materialized views that
                      were read.
                    format: int64
                    type: integer
                  timeToReady:
                    description: 'timeToReady is the time from creating the scratch
                      server to its being Ready: what a real restore would take.'
                    type: string
                required:
                - completedAt
                - rows
                - run
                - tables
                - timeToReady
                type: object
              nextRunAt:
                description: nextRunAt is the schedule's next time.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name becomes a label: use at most 63 characters'
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
