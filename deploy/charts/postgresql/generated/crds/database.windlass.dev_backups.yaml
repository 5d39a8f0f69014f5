---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backups.database.windlass.dev
spec:
  group: database.windlass.dev
  names:
    categories:
    - windlass
    kind: Backup
    listKind: BackupList
    plural: backups
    shortNames:
    - pgbackup
    singular: backup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.postgresql
      name: Postgresql
      type: string
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.lastSuccess.size
      name: Size
      type: string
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
          Backup backs a Postgresql up to a bucket, once or on a schedule. The first one also starts WAL archiving,
          which lets the server be restored to any later moment. Deleting it deletes nothing in the bucket.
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
            description: spec says what is backed up, where to and when.
            properties:
              ambientIdentity:
                description: ambientIdentity uses the cloud identity of the database
                  pods. The author must be allowed to create pods.
                type: boolean
              credentialsSecret:
                description: |-
                  credentialsSecret names a Secret with the SDK's usual variables, such as AWS_ACCESS_KEY_ID,
                  AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              destination:
                description: destination is where the backups and the WAL go. A server
                  has one at a time.
                maxLength: 700
                type: string
                x-kubernetes-validations:
                - message: give s3://bucket/path, gs://bucket/path or azblob://container/path,
                    with no credentials in it; local storage would be lost with the
                    server
                  rule: self.matches(r'(?i)^\s*(s3|gs|azblob)://[a-z0-9][-\w.]*([/?].*)?\s*$')
              encryptionSecret:
                description: |-
                  encryptionSecret names a Secret whose key "key" holds an age identity, as age-keygen writes it.
                  Every object is encrypted with it before it leaves the pod.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              postgresql:
                description: postgresql names the server, in this namespace. It cannot
                  change.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: postgresql cannot change; create another resource
                  rule: self == oldSelf
              retention:
                description: |-
                  retention is how far back a restore must reach, such as 14d. After each backup, those of this Backup that such a
                  restore does not need are deleted. Default: nothing is ever deleted.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a length of time with its unit, as in 500ms, 10s,
                    1h30m or 14d
                  rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d)
                    *)+$')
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
              type:
                default: Full
                description: |-
                  type is Full, or Incremental for the pages that changed since the last backup. An incremental backup that
                  has nothing to build on is a full one, and so is every 30th of a chain.
                enum:
                - Full
                - Incremental
                type: string
            required:
            - destination
            - postgresql
            type: object
            x-kubernetes-validations:
            - message: give credentialsSecret, or set ambientIdentity to use the pods'
                cloud identity
              rule: has(self.credentialsSecret) || has(self.ambientIdentity) && self.ambientIdentity
          status:
            default:
              observedGeneration: -1
            description: status is what has been backed up.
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
                description: lastSuccess is the newest complete backup.
                properties:
                  completedAt:
                    description: completedAt is the first moment that it can be restored
                      to.
                    format: date-time
                    type: string
                  databaseSize:
                    anyOf:
                    - type: integer
                    - type: string
                    description: databaseSize is the size of the data that it restores.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  duration:
                    description: duration is how long it took.
                    type: string
                  history:
                    description: history is the history that it belongs to.
                    type: string
                  id:
                    description: id is its folder in the bucket. restore.backup takes
                      it.
                    type: string
                  note:
                    description: note says why an incremental backup was a full one,
                      or why old ones could not be deleted.
                    type: string
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: size is what it takes up in the bucket.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  type:
                    description: type is what was taken.
                    enum:
                    - Full
                    - Incremental
                    type: string
                required:
                - completedAt
                - databaseSize
                - duration
                - history
                - id
                - size
                - type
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
              progress:
                description: progress is how much of the database the running backup
                  has read, such as "40%".
                type: string
              window:
                description: window is what the server's archive can be restored to.
                  A one-off Backup keeps the one that it ended with.
                properties:
                  from:
                    description: from is the end of the oldest backup that unbroken
                      WAL follows.
                    format: date-time
                    type: string
                  to:
                    description: to is refreshed only when WAL has been archived.
                      While archiving works, the archive is within a minute of now.
                    format: date-time
                    type: string
                required:
                - from
                - to
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
