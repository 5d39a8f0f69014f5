---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: databaseroles.database.windlass.dev
spec:
  group: database.windlass.dev
  names:
    categories:
    - windlass
    kind: DatabaseRole
    listKind: DatabaseRoleList
    plural: databaseroles
    shortNames:
    - pgrole
    singular: databaserole
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.postgresql
      name: Postgresql
      type: string
    - jsonPath: .status.name
      name: Role
      type: string
    - jsonPath: .status.secret
      name: Secret
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.passwordChangedAt
      name: Password age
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
          DatabaseRole is a role of a Postgresql, with its password, memberships and access. One that exists is adopted.
          Its login is in the Secret <name>-role.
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
            description: spec is the role that is wanted.
            properties:
              access:
                description: access gives rights on all that a database holds, now
                  and later.
                items:
                  description: Access is a role's rights in one database.
                  properties:
                    database:
                      description: database is its name in PostgreSQL. It needs no
                        Database resource.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: PostgreSQL allows a name 63 bytes
                        rule: bytes(self).size() <= 63
                      - message: a name cannot hold a NUL character
                        rule: '!self.contains(''\u0000'')'
                    level:
                      description: level is Reader to select; Writer to insert, update
                        and delete too; or Owner to act as the database's owner.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: give Owner, Writer or Reader
                        rule: self.trim().lowerAscii() in ['owner', 'writer', 'reader']
                  required:
                  - database
                  - level
                  type: object
                  x-kubernetes-validations:
                  - message: template0 and template1 are reserved
                    rule: '!(self.database in [''template0'', ''template1''])'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - database
                x-kubernetes-list-type: map
              bypassRLS:
                description: bypassRLS is BYPASSRLS. It needs the server's allowPrivilegedRoles.
                type: boolean
              connectionLimit:
                description: 'connectionLimit is the most sessions that it may have
                  on an instance. Default: no limit.'
                format: int32
                minimum: -1
                type: integer
              createDatabases:
                description: createDatabases is PostgreSQL's CREATEDB.
                type: boolean
              createRoles:
                description: createRoles is CREATEROLE. It needs the server's allowPrivilegedRoles.
                type: boolean
              deletionPolicy:
                default: Retain
                description: 'deletionPolicy says what deleting this resource does
                  in PostgreSQL: Retain nothing, and Delete a DROP.'
                enum:
                - Retain
                - Delete
                type: string
              login:
                default: true
                description: login is false for a role that only has members. That
                  gets no Secret.
                type: boolean
              memberOf:
                description: memberOf are the PostgreSQL names of the roles whose
                  rights it has. Any other membership is revoked.
                items:
                  description: Identifier is a name in PostgreSQL, without quotes.
                    Letter case and spaces count.
                  maxLength: 63
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: PostgreSQL allows a name 63 bytes
                    rule: bytes(self).size() <= 63
                  - message: a name cannot hold a NUL character
                    rule: '!self.contains(''\u0000'')'
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: roles that start with windlass_ are reserved; use access
                  rule: self.all(name, !name.startsWith('windlass_'))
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
              passwordSecret:
                description: |-
                  passwordSecret names a Secret whose key "password" holds the password. The author must be allowed to read it.
                  While it is missing, the role is left as it is. Default: a generated password.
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
              replication:
                description: replication is REPLICATION. It needs the server's allowPrivilegedRoles.
                type: boolean
              rotateEvery:
                description: rotateEvery replaces the generated password when it is
                  this old, such as 30d. Open sessions go on.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a time above zero, or remove rotateEvery
                  rule: self.matches('[1-9]')
                - message: give a length of time with its unit, as in 500ms, 10s,
                    1h30m or 14d
                  rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d)
                    *)+$')
              superuser:
                description: superuser is SUPERUSER. It needs the server's allowPrivilegedRoles.
                type: boolean
            required:
            - postgresql
            type: object
            x-kubernetes-validations:
            - message: only a generated password rotates by itself; give passwordSecret
                or rotateEvery, not both
              rule: '!has(self.passwordSecret) || !has(self.rotateEvery)'
            - message: a role without login has no password; remove passwordSecret
                and rotateEvery
              rule: self.login || !has(self.passwordSecret) && !has(self.rotateEvery)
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
              passwordChangedAt:
                description: passwordChangedAt is when the password in that Secret
                  was set.
                format: date-time
                type: string
              secret:
                description: secret names the Secret that holds the role's login,
                  with the keys of <postgresql>-app.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name becomes a label: use at most 63 characters'
          rule: self.metadata.name.size() <= 63
        - message: the roles postgres, public and none, and names that start with
            pg_ or windlass_, are reserved
          rule: '!(has(self.spec.name) ? self.spec.name : self.metadata.name).matches(''^(pg_|windlass_|(postgres|public|none)$)'')'
        - message: spec.name cannot change; create another resource
          rule: '(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name)
            ? oldSelf.spec.name : oldSelf.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
