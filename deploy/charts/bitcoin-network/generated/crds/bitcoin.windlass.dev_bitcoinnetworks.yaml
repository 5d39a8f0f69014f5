---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: bitcoinnetworks.bitcoin.windlass.dev
spec:
  group: bitcoin.windlass.dev
  names:
    categories:
    - windlass
    kind: BitcoinNetwork
    listKind: BitcoinNetworkList
    plural: bitcoinnetworks
    shortNames:
    - btcnet
    singular: bitcoinnetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.readyNodes
      name: Answering
      type: integer
    - jsonPath: .status.height
      name: Height
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Converged")].status
      name: Converged
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.bestBlockHash
      name: Best block
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          BitcoinNetwork is a private Bitcoin network of btcd or Bitcoin Core nodes on regtest. Its chain starts with 200
          blocks that pay a faucet key. Clients find its address and credentials in the Secret <name>-rpc.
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
            default: {}
            description: Spec is the network that is wanted. An empty one gives three
              nodes and generated credentials.
            properties:
              args:
                description: Args are more arguments for btcd or bitcoind, one to
                  an item. To set them you must be allowed to create pods.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              image:
                description: |-
                  Image has btcd or bitcoind on its PATH. To set it you must be allowed to create pods.
                  Default: the operator's own btcd, or the operator's --core-image.
                maxLength: 512
                pattern: ^\S+$
                type: string
              implementation:
                description: Implementation is btcd, the default, or core for Bitcoin
                  Core.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - message: use btcd or core
                  rule: self.lowerAscii() in ['btcd', 'core']
              mining:
                description: Mining mines a block at an interval. Without it, blocks
                  are mined only on request.
                properties:
                  address:
                    description: 'Address gets the rewards. Default: the faucet.'
                    maxLength: 200
                    type: string
                  interval:
                    description: Interval is the time between blocks, at least 200ms.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: the interval must be at least 200ms, or the blocks'
                        timestamps would outrun the clock
                      rule: self.matches('[dD]') || duration(self.lowerAscii().replace('
                        ', '')) >= duration('200ms')
                    - message: give a length of time with its unit, as in 500ms, 10s,
                        1h30m or 14d
                      rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)?
                        *(ms|s|m|h|d) *)+$')
                  node:
                    default: 0
                    description: Node is the node that mines. In a partition, only
                      its group gets the blocks.
                    format: int32
                    maximum: 199
                    minimum: 0
                    type: integer
                required:
                - interval
                type: object
              nodeGroups:
                description: NodeGroups gives some nodes other settings. Of two groups
                  that set a field for one node, the later counts.
                items:
                  description: NodeGroup gives some nodes other settings. If it changes
                    the implementation, it inherits no image and no args.
                  properties:
                    args:
                      description: Args are more arguments for btcd or bitcoind, one
                        to an item. To set them you must be allowed to create pods.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    image:
                      description: |-
                        Image has btcd or bitcoind on its PATH. To set it you must be allowed to create pods.
                        Default: the operator's own btcd, or the operator's --core-image.
                      maxLength: 512
                      pattern: ^\S+$
                      type: string
                    implementation:
                      description: Implementation is btcd, the default, or core for
                        Bitcoin Core.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: use btcd or core
                        rule: self.lowerAscii() in ['btcd', 'core']
                    nodes:
                      description: Nodes are the group's members, by ordinal.
                      items:
                        description: Ordinal is a node's number, from 0.
                        format: int32
                        maximum: 199
                        minimum: 0
                        type: integer
                      maxItems: 200
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    resources:
                      description: 'Resources are those of the node''s container.
                        Default: requests of 10m CPU and 64Mi of memory.'
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims,
                            that are used by this container.

                            This field depends on the
                            DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Limits describes the maximum amount of compute resources allowed.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Requests describes the minimum amount of compute resources required.
                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                      type: object
                  required:
                  - nodes
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              nodes:
                default: 3
                description: |-
                  Nodes is the number of nodes, from 1 to 200. kubectl scale sets it. Scaling down deletes the nodes with
                  the highest ordinals, and their volumes.
                format: int32
                maximum: 200
                minimum: 1
                type: integer
              partitions:
                description: |-
                  Partitions cuts the network into groups with no link between them, as in [[0, 1], [2, 3]]. The groups
                  list every node once, and each stays connected inside. Remove the field to heal the network.
                items:
                  description: NodeSet is some nodes, by ordinal.
                  items:
                    description: Ordinal is a node's number, from 0.
                    format: int32
                    maximum: 199
                    minimum: 0
                    type: integer
                  maxItems: 200
                  minItems: 1
                  type: array
                  x-kubernetes-list-type: set
                maxItems: 200
                minItems: 2
                type: array
                x-kubernetes-list-type: atomic
              resources:
                description: 'Resources are those of the node''s container. Default:
                  requests of 10m CPU and 64Mi of memory.'
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              secret:
                description: |-
                  Secret names a Secret in this namespace that holds the RPC credentials under BC_RPC_USER and
                  BC_RPC_PASSWORD. You must be allowed to get it. A change in it takes effect without a restart.
                  Without this field, credentials are generated.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              storage:
                default: {}
                description: Storage says where the nodes keep the chain. It cannot
                  be changed.
                properties:
                  ephemeral:
                    description: Ephemeral keeps each node's chain in its pod, with
                      no volume. The chain is lost if all pods go at once.
                    type: boolean
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Size is that of each node''s volume, at least 64Mi.
                      Default: 1Gi.'
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: a node needs at least 64Mi; give a unit, as in 2Gi
                      rule: '!quantity(string(self)).isLessThan(quantity(''64Mi''))'
                  storageClassName:
                    description: 'StorageClassName is the class of the volumes. Default:
                      the cluster''s default class.'
                    maxLength: 253
                    type: string
                type: object
                x-kubernetes-validations:
                - message: storage cannot be changed; create another network
                  rule: self == oldSelf
                - message: an ephemeral network has no volumes; remove size and storageClassName
                  rule: '!(has(self.ephemeral) && self.ephemeral && (has(self.size)
                    || has(self.storageClassName)))'
              topology:
                default: {}
                description: Topology says which nodes are linked. A change rewires
                  the running nodes.
                properties:
                  degree:
                    description: 'Degree is the number of links that each node has
                      in a Random network, where the size allows. Default: 4.'
                    format: int32
                    maximum: 32
                    minimum: 2
                    type: integer
                  links:
                    description: Links are the pairs of nodes that a Custom network
                      links, as in [[0, 1], [1, 2]]. No links means none.
                    items:
                      description: Link is two nodes, in either order.
                      items:
                        description: Ordinal is a node's number, from 0.
                        format: int32
                        maximum: 199
                        minimum: 0
                        type: integer
                      maxItems: 2
                      minItems: 2
                      type: array
                      x-kubernetes-list-type: atomic
                      x-kubernetes-validations:
                      - message: a node cannot be linked to itself
                        rule: size(self) != 2 || self[0] != self[1]
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  seed:
                    description: Seed chooses among the Random networks. The same
                      seed, degree and size give the same links.
                    format: int64
                    type: integer
                  type:
                    default: Auto
                    description: |-
                      Type is Auto, Mesh, Ring, Line, Star (around node 0), Random or Custom. Auto is a mesh up to four nodes,
                      and beyond that gives each node at most ten links.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: use Auto, Mesh, Ring, Line, Star, Random or Custom
                      rule: self.lowerAscii() in ['auto', 'mesh', 'ring', 'line',
                        'star', 'random', 'custom']
                type: object
                x-kubernetes-validations:
                - message: 'links need type: Custom'
                  rule: '!has(self.links) || self.type.lowerAscii() == ''custom'''
                - message: 'degree and seed need type: Random'
                  rule: '!has(self.degree) && !has(self.seed) || self.type.lowerAscii()
                    == ''random'''
            type: object
            x-kubernetes-validations:
            - fieldPath: .partitions
              message: a group names a node that does not exist; nodes are numbered
                from 0
              rule: '!has(self.partitions) || self.partitions.all(group, group.max()
                < self.nodes)'
            - fieldPath: .partitions
              message: the groups must list every node exactly once; to scale, change
                or remove them too
              rule: '!has(self.partitions) || self.partitions.map(group, size(group)).sum()
                == self.nodes && self.partitions.map(group, group.sum()).sum() ==
                self.nodes * (self.nodes - 1) / 2'
            - fieldPath: .topology.links
              message: a link names a node that does not exist; nodes are numbered
                from 0
              rule: '!has(self.topology) || !has(self.topology.links) || self.topology.links.all(link,
                link.max() < self.nodes)'
            - fieldPath: .topology.type
              message: a Mesh may have at most 50 nodes; use Random with a high degree
              rule: '!has(self.topology) || self.topology.type.lowerAscii() != ''mesh''
                || self.nodes <= 50'
            - fieldPath: .nodeGroups
              message: a group names a node that does not exist; nodes are numbered
                from 0
              rule: '!has(self.nodeGroups) || self.nodeGroups.all(group, group.nodes.max()
                < self.nodes)'
            - fieldPath: .mining.node
              message: this node does not exist; nodes are numbered from 0
              rule: '!has(self.mining) || self.mining.node < self.nodes'
          status:
            default:
              observedGeneration: -1
            description: Status is what the nodes answered over RPC.
            properties:
              bestBlockHash:
                description: BestBlockHash is the tip of the longest chain. Of two
                  chains of one height, the one on more nodes counts.
                type: string
              conditions:
                description: |-
                  Conditions holds Ready, Linked and Converged, and Reconciling or Stalled while the network is not ready.
                  Linked means that every node answers and has exactly the wanted links. Converged means that every node has
                  the same best block, and there is no partition. Ready means Linked, and that nodes which can reach each
                  other have agreed on a best block since the last change.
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
              faucetAddress:
                description: FaucetAddress is the address that mining pays. Its key
                  is in the Secret <name>-btc-faucet.
                type: string
              height:
                description: Height is the height of the longest chain that a node
                  holds. It is absent while no node answers.
                format: int32
                type: integer
              nodes:
                description: Nodes has an entry for each wanted node, in order.
                items:
                  description: NodeStatus is what one node answered.
                  properties:
                    bestBlockHash:
                      description: BestBlockHash is the hash of the node's best block.
                        It is absent while the node does not answer.
                      type: string
                    dnsName:
                      description: DNSName is the node's stable name in the cluster.
                        It serves RPC on port 18443 and peers on 18444.
                      type: string
                    height:
                      description: Height is the height of the node's best block.
                        It is absent while the node does not answer.
                      format: int32
                      type: integer
                    implementation:
                      description: Implementation is what the node's pod runs.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: use btcd or core
                        rule: self.lowerAscii() in ['btcd', 'core']
                    ip:
                      description: IP is the address of the node's pod.
                      type: string
                    linkedTo:
                      description: LinkedTo are the network's own nodes that this
                        one has a connection to.
                      items:
                        description: Ordinal is a node's number, from 0.
                        format: int32
                        maximum: 199
                        minimum: 0
                        type: integer
                      maxItems: 200
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    message:
                      description: Message says why the node is not ready.
                      type: string
                    nodeName:
                      description: NodeName is the name of the node's pod.
                      type: string
                    ordinal:
                      description: Ordinal is the node's number, from 0.
                      format: int32
                      type: integer
                    peers:
                      description: Peers is the number of the node's peer connections,
                        those from outside the network included.
                      format: int32
                      type: integer
                    ready:
                      description: Ready is true while the node answers RPC calls.
                      type: boolean
                  required:
                  - dnsName
                  - nodeName
                  - ordinal
                  - ready
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - ordinal
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              partitions:
                description: Partitions are the groups that the spec and the scenarios
                  together cut the network into.
                items:
                  description: NodeSet is some nodes, by ordinal.
                  items:
                    description: Ordinal is a node's number, from 0.
                    format: int32
                    maximum: 199
                    minimum: 0
                    type: integer
                  maxItems: 200
                  minItems: 1
                  type: array
                  x-kubernetes-list-type: set
                maxItems: 200
                minItems: 2
                type: array
                x-kubernetes-list-type: atomic
              readyNodes:
                description: ReadyNodes is the number of nodes that answer RPC calls.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of node pods that exist.
                format: int32
                type: integer
              selector:
                description: Selector is the label selector of the node pods.
                type: string
              tips:
                description: Tips are the nodes' best blocks, the best first, each
                  with the nodes that hold it.
                items:
                  description: Tip is the best block of one node or more.
                  properties:
                    hash:
                      description: Hash is the block's hash.
                      type: string
                    height:
                      description: Height is the block's height.
                      format: int32
                      type: integer
                    nodes:
                      description: Nodes are those whose best block it is.
                      items:
                        description: Ordinal is a node's number, from 0.
                        format: int32
                        maximum: 199
                        minimum: 0
                        type: integer
                      maxItems: 200
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - hash
                  - height
                  - nodes
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 55 characters, because the nodes' DNS
            names derive from it
          rule: size(self.metadata.name) <= 55
        - message: the name must start with a letter and have no dots, because Service
            names derive from it
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - fieldPath: .spec.secret
          message: the operator writes a Secret of this name; give yours another
          rule: '!has(self.spec.secret) || !(self.spec.secret in [self.metadata.name
            + ''-rpc'', self.metadata.name + ''-btc-ca'', self.metadata.name + ''-btc-faucet''])'
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.nodes
        statusReplicasPath: .status.replicas
      status: {}
