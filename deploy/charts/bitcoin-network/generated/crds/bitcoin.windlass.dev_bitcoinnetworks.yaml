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
          BitcoinNetwork is a private Bitcoin network of btcd nodes on regtest. Its chain starts with 200 blocks that
          pay a faucet key. Clients find its address and credentials in the Secret <name>-rpc.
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
              nodes:
                default: 3
                description: |-
                  Nodes is the number of nodes, from 1 to 200. kubectl scale sets it. Scaling down deletes the nodes with
                  the highest ordinals, and their volumes.
                format: int32
                maximum: 200
                minimum: 1
                type: integer
              secret:
                description: |-
                  Secret names a Secret in this namespace that holds the RPC credentials under BC_RPC_USER and
                  BC_RPC_PASSWORD. You must be allowed to get it. A change in it takes effect without a restart.
                  Without this field, credentials are generated.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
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
                  Conditions holds Ready and Converged, and Reconciling or Stalled while the network is not ready.
                  Converged means that every node answers with the same best block. Ready means that every node answers,
                  the wanted links exist, and the network has converged since its last change.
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
                    ip:
                      description: IP is the address of the node's pod.
                      type: string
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
