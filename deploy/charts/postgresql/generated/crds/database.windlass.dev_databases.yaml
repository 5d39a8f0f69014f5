---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: databases.database.windlass.dev
spec:
  group: database.windlass.dev
  names:
    categories:
    - windlass
    kind: Database
    listKind: DatabaseList
    plural: databases
    shortNames:
    - pgdb
    singular: database
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.postgresql
      name: Postgresql
      type: string
    - jsonPath: .status.name
      name: Database
      type: string
    - jsonPath: .status.owner
      name: Owner
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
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
        description: Database is a database of a Postgresql, with its owner, schemas
          and extensions. One that exists is adopted.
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
            description: spec is the database that is wanted.
            properties:
              deletionPolicy:
                default: Retain
                description: 'deletionPolicy says what deleting this resource does
                  in PostgreSQL: Retain nothing, and Delete a DROP.'
                enum:
                - Retain
                - Delete
                type: string
              extensions:
                description: |-
                  extensions are installed in this order. Taking one off the list drops nothing.
                  Those that PostgreSQL does not mark as trusted need the server's allowPrivilegedRoles.
                items:
                  description: Extension is an extension that the server's image has.
                  properties:
                    name:
                      description: name is as in pg_available_extensions, in any letter
                        case.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                    schema:
                      description: 'schema holds its objects. Default: the one that
                        the extension demands, or else public.'
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                    version:
                      description: 'version is installed, or updated to. Default:
                        the image''s default at first, and then the installed one.'
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: information_schema and names that start with pg_ are
                      reserved
                    rule: '!has(self.schema) || !self.schema.startsWith(''pg_'') &&
                      self.schema != ''information_schema'''
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              name:
                description: 'name is the name in PostgreSQL, exactly as written.
                  It cannot change. Default: metadata.name.'
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: PostgreSQL allows a name 63 bytes
                  rule: bytes(self).size() <= 63
                - message: a name cannot hold a NUL character
                  rule: '!self.contains(''\u0000'')'
              owner:
                description: 'owner is the PostgreSQL name of the role that owns it.
                  Default: the server''s defaultUser.'
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: PostgreSQL allows a name 63 bytes
                  rule: bytes(self).size() <= 63
                - message: a name cannot hold a NUL character
                  rule: '!self.contains(''\u0000'')'
                - message: names that start with pg_ or windlass_ are reserved
                  rule: '!self.startsWith(''pg_'') && !self.startsWith(''windlass_'')'
              postgresql:
                description: postgresql names the server, in this namespace. It cannot
                  change.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: postgresql cannot change; create another resource
                  rule: self == oldSelf
              schemas:
                description: schemas are created. Taking one off the list drops nothing.
                items:
                  description: Schema is a schema of a database.
                  properties:
                    name:
                      description: name is the schema's name.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                    owner:
                      description: 'owner is the role that owns it. Default: the database''s
                        owner.'
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                      - message: names that start with pg_ or windlass_ are reserved
                        rule: '!self.startsWith(''pg_'') && !self.startsWith(''windlass_'')'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: information_schema and names that start with pg_ are
                      reserved
                    rule: '!self.name.startsWith(''pg_'') && self.name != ''information_schema'''
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - postgresql
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is what the server's catalog shows.
            properties:
              conditions:
                description: conditions hold Ready, and Reconciling or Stalled while
                  it is false.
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
              name:
                description: name is the name in PostgreSQL. It is set once that exists
                  and this resource manages it.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              owner:
                description: owner is the role that owns the database.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: PostgreSQL allows a name 63 bytes; give spec.name
          rule: has(self.spec.name) || self.metadata.name.size() <= 63
        - message: the databases postgres, template0 and template1 are reserved
          rule: '!((has(self.spec.name) ? self.spec.name : self.metadata.name) in
            [''postgres'', ''template0'', ''template1''])'
        - message: spec.name cannot change; create another resource
          rule: '(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name)
            ? oldSelf.spec.name : oldSelf.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
