---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: migrations.database.windlass.dev
spec:
  group: database.windlass.dev
  names:
    categories:
    - windlass
    kind: Migration
    listKind: MigrationList
    plural: migrations
    singular: migration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.postgresql
      name: Postgresql
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.version
      name: Version
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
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
          Migration applies numbered SQL files from ConfigMaps to a database, in order and each exactly once, as its owner.
          The history is a table in that database. Deleting a Migration undoes nothing.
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
            description: spec says which files go to which database.
            properties:
              configMaps:
                description: configMaps hold the files, under keys such as 001_create_orders.sql.
                  The leading numbers alone give the order.
                items:
                  description: ObjectName is the name of an object in the same namespace.
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              database:
                description: 'database is the database''s name in PostgreSQL. Default:
                  the applications'' database. It cannot change.'
                maxLength: 63
                pattern: ^[^\x00]+$
                type: string
                x-kubernetes-validations:
                - message: a PostgreSQL name has at most 63 bytes
                  rule: bytes(self).size() <= 63
              history:
                description: |-
                  history is the name under which the database records these files. Default: this resource's name.
                  Set it to carry on from a Migration of another name, as in a restored copy. It cannot change.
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
            required:
            - configMaps
            - postgresql
            type: object
            x-kubernetes-validations:
            - message: database cannot change; create another Migration
              rule: 'has(self.database) ? has(oldSelf.database) && self.database ==
                oldSelf.database : !has(oldSelf.database)'
            - message: history cannot change, since every file would run again
              rule: 'has(self.history) ? has(oldSelf.history) && self.history == oldSelf.history
                : !has(oldSelf.history)'
          status:
            default:
              observedGeneration: -1
            description: status is what the database's history shows.
            properties:
              applied:
                description: applied counts the applied files, with those that have
                  since left the ConfigMaps.
                format: int32
                type: integer
              conditions:
                description: conditions hold Ready, which is true once every file
                  is applied, and Reconciling or Stalled while it is false.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failure:
                description: failure says where the work stopped.
                properties:
                  dirty:
                    description: dirty means that the file ran outside a transaction,
                      and may be partly applied. It is not run again.
                    type: boolean
                  file:
                    description: file is the key in the ConfigMap.
                    type: string
                  line:
                    description: line is the line of the error, from 1, or else the
                      first line of its statement.
                    format: int32
                    type: integer
                  message:
                    description: message is the server's, if it gave one.
                    type: string
                required:
                - file
                - line
                - message
                type: object
              observedDigest:
                description: observedDigest identifies the input that the database
                  was last compared with.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              pending:
                description: pending counts the files that are not applied.
                format: int32
                type: integer
              version:
                description: version is the number of the last applied file.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
