---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: bitcoinscenarios.bitcoin.windlass.dev
spec:
  group: bitcoin.windlass.dev
  names:
    categories:
    - windlass
    kind: BitcoinScenario
    listKind: BitcoinScenarioList
    plural: bitcoinscenarios
    shortNames:
    - btcscenario
    singular: bitcoinscenario
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.network
      name: Network
      type: string
    - jsonPath: .status.progress
      name: Steps
      type: string
    - jsonPath: .status.conditions[?(@.type=="Complete")].status
      name: Complete
      type: string
    - jsonPath: .status.conditions[?(@.type=="Complete")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Complete")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          BitcoinScenario is a script for a BitcoinNetwork. Its steps run in order, each exactly once, and status holds
          their results. It ends with the condition Complete or Failed.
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
            description: Spec is the script. It cannot be changed.
            properties:
              network:
                description: Network names a BitcoinNetwork in this namespace. The
                  scenario starts once that is Linked.
                maxLength: 55
                pattern: ^[a-z][-a-z0-9]*$
                type: string
              steps:
                description: Steps are the actions, at most 64.
                items:
                  description: Step is one action.
                  properties:
                    expect:
                      description: Expect waits until the nodes are in a state, and
                        fails the scenario if they are not in time.
                      properties:
                        confirmations:
                          description: Confirmations is the least number that the
                            payment has. 0 means that it is in no block of the best
                            chain.
                          format: int32
                          minimum: 0
                          type: integer
                        converged:
                          description: Converged is the state of the network's condition
                            of that name.
                          type: boolean
                        height:
                          description: Height is the exact height of the best block.
                          format: int32
                          minimum: 0
                          type: integer
                        minHeight:
                          description: MinHeight is the least height of the best block.
                          format: int32
                          minimum: 0
                          type: integer
                        node:
                          description: 'Node is the one node whose height and confirmations
                            count. Default: every node.'
                          format: int32
                          maximum: 199
                          minimum: 0
                          type: integer
                        payment:
                          description: 'Payment names the earlier pay step that confirmations
                            is about. Default: the last one.'
                          maxLength: 63
                          type: string
                        timeout:
                          default: 1m
                          description: Timeout is how long the state is waited for.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: give a length of time with its unit, as in 500ms,
                              10s, 1h30m or 14d
                            rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)?
                              *(ms|s|m|h|d) *)+$')
                      type: object
                      x-kubernetes-validations:
                      - message: expect needs converged, height, minHeight or confirmations
                        rule: has(self.converged) || has(self.height) || has(self.minHeight)
                          || has(self.confirmations)
                      - message: payment needs confirmations
                        rule: '!has(self.payment) || has(self.confirmations)'
                    heal:
                      description: |-
                        Heal lifts this scenario's partition, and those that finished scenarios have left. It leaves the one in
                        the network's spec.
                      type: object
                    load:
                      description: Load sends many payments at a rate. It first mines
                        one block, to confirm their funding.
                      properties:
                        address:
                          description: 'Address is paid by each of them. Default:
                            the faucet.'
                          maxLength: 200
                          type: string
                        amount:
                          description: 'Amount is what each pays, as in pay. Default:
                            0.0001.'
                          x-kubernetes-preserve-unknown-fields: true
                        confirmations:
                          default: 0
                          description: Confirmations is the number of confirmations
                            to mine. With none, the step ends in the mempools.
                          format: int32
                          maximum: 100
                          minimum: 0
                          type: integer
                        feeRate:
                          description: 'FeeRate is in satoshis for each virtual byte,
                            from 1 to 5000, with up to three decimals. Default: 2.'
                          x-kubernetes-preserve-unknown-fields: true
                        node:
                          default: 0
                          description: Node is the node that is sent to, and that
                            mines the confirmations.
                          format: int32
                          maximum: 199
                          minimum: 0
                          type: integer
                        rate:
                          description: 'Rate is the number of transactions a second.
                            Default: as fast as the node takes them.'
                          format: int32
                          minimum: 1
                          type: integer
                        transactions:
                          description: Transactions is how many to send.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                      required:
                      - transactions
                      type: object
                    mine:
                      description: Mine mines blocks.
                      properties:
                        address:
                          description: 'Address gets the rewards and fees. Default:
                            the faucet.'
                          maxLength: 200
                          type: string
                        blocks:
                          default: 1
                          description: Blocks is how many to mine.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                        node:
                          default: 0
                          description: Node is the node that gets the blocks first.
                          format: int32
                          maximum: 199
                          minimum: 0
                          type: integer
                      type: object
                    name:
                      description: Name lets later steps refer to this one.
                      maxLength: 63
                      type: string
                    partition:
                      description: Partition cuts the network, until a heal step or
                        the scenario's deletion.
                      properties:
                        groups:
                          description: Groups list every node once, as in [[0, 1],
                            [2, 3]].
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
                      required:
                      - groups
                      type: object
                    pay:
                      description: Pay pays an address from the faucet.
                      properties:
                        address:
                          description: Address is a regtest address of any standard
                            type.
                          maxLength: 200
                          minLength: 1
                          type: string
                        amount:
                          description: Amount is in BTC, with up to eight decimals,
                            as in "1.5". "1500 sat" works too.
                          x-kubernetes-preserve-unknown-fields: true
                        confirmations:
                          default: 0
                          description: Confirmations is the number of confirmations
                            to mine. With none, the step ends in the mempools.
                          format: int32
                          maximum: 100
                          minimum: 0
                          type: integer
                        feeRate:
                          description: 'FeeRate is in satoshis for each virtual byte,
                            from 1 to 5000, with up to three decimals. Default: 2.'
                          x-kubernetes-preserve-unknown-fields: true
                        node:
                          default: 0
                          description: Node is the node that is sent to, and that
                            mines the confirmations.
                          format: int32
                          maximum: 199
                          minimum: 0
                          type: integer
                      required:
                      - address
                      - amount
                      type: object
                    reorg:
                      description: Reorg replaces the last blocks with a branch that
                        is one longer.
                      properties:
                        depth:
                          description: Depth is the number of blocks that are replaced.
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        doubleSpend:
                          description: |-
                            DoubleSpend names an earlier pay step whose coins the new branch pays back to the faucet, which undoes
                            the payment for good.
                          maxLength: 63
                          type: string
                        drop:
                          description: |-
                            Drop names an earlier pay step whose payment the new branch leaves out. Nodes take it back into their
                            mempools, so a later block confirms it again.
                          maxLength: 63
                          type: string
                        node:
                          default: 0
                          description: Node is the node that gets the new branch first.
                          format: int32
                          maximum: 199
                          minimum: 0
                          type: integer
                      required:
                      - depth
                      type: object
                      x-kubernetes-validations:
                      - message: a payment is either dropped or double-spent
                        rule: '!has(self.drop) || !has(self.doubleSpend) || self.drop
                          != self.doubleSpend'
                    wait:
                      description: Wait lets time pass.
                      properties:
                        duration:
                          description: Duration is how long.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: give a length of time with its unit, as in 500ms,
                              10s, 1h30m or 14d
                            rule: self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)?
                              *(ms|s|m|h|d) *)+$')
                      required:
                      - duration
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: 'give a step exactly one of mine, pay, partition, heal,
                      reorg, load, wait and expect; write one without settings as
                      heal: {}'
                    rule: '[has(self.mine), has(self.pay), has(self.partition), has(self.heal),
                      has(self.reorg), has(self.load), has(self.wait), has(self.expect)].exists_one(set,
                      set)'
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - network
            - steps
            type: object
            x-kubernetes-validations:
            - message: a scenario runs once and cannot be changed; create another
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: Status is how far the script has come, and the result of
              each step.
            properties:
              conditions:
                description: |-
                  Conditions holds Complete, whose message says what the scenario is doing, and Failed if it has.
                  Ready, Reconciling and Stalled say the same for tools that read those.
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
              networkUID:
                description: NetworkUID identifies the network that the scenario started
                  on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              partition:
                description: Partition is the partition that this scenario holds on
                  the network.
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
              progress:
                description: Progress is the number of steps that are done, of all,
                  as in 2/6.
                type: string
              steps:
                description: Steps has an entry for each step that has started, in
                  order.
                items:
                  description: StepStatus is the result of one step.
                  properties:
                    action:
                      description: Action is mine, pay, partition, heal, reorg, load,
                        wait or expect.
                      type: string
                    blocks:
                      description: Blocks are the hashes of the blocks that the step
                        mined, oldest first; of more than 100, the last.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: atomic
                    completedAt:
                      description: CompletedAt is when the step was done. It is absent
                        until then.
                      format: date-time
                      type: string
                    fee:
                      description: Fee is that transaction's fee, in BTC.
                      type: string
                    height:
                      description: Height is the height of the last of those blocks.
                      format: int32
                      type: integer
                    name:
                      description: Name is the step's name, if it has one.
                      maxLength: 63
                      type: string
                    replaced:
                      description: Replaced are the hashes of the blocks that a reorg
                        took off the best chain, oldest first.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: atomic
                    sent:
                      description: Sent is the number of transactions that a load
                        has sent.
                      format: int32
                      type: integer
                    startedAt:
                      description: StartedAt is when the step started.
                      format: date-time
                      type: string
                    transaction:
                      description: |-
                        Transaction is that transaction, signed and in hex, until the step has mined it or the scenario ends.
                        It is stored before it is sent, so that the step pays once, and its coins are no other scenario's.
                      type: string
                    txid:
                      description: TxID is the payment of a pay step, the funding
                        of a load, or the double spend of a reorg.
                      type: string
                    txids:
                      description: TxIDs are those of a load; of more than 100, the
                        last.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - action
                  - startedAt
                  type: object
                maxItems: 64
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
