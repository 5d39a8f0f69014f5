groups:
  - name: windlass-bitcoin-networks
    rules:
      - alert: WindlassBitcoinNodeDown
        expr: max by (namespace, network, pod) (windlass_bitcoin_node_up) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The node {{ $labels.namespace }}/{{ $labels.pod }} answers no RPC call.
            Fix the cause in status.nodes of BitcoinNetwork {{ $labels.namespace }}/{{ $labels.network }}, or delete the pod.

      - alert: WindlassBitcoinLinksWrong
        expr: max by (namespace, kind, name) (windlass_resource_ready{kind="BitcoinNetwork", reason=~"LinksMissing|LinksUnwanted"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} lacks the links of its topology, or has others.
            Open port 18444 between its pods, and remove arguments that give a node permanent peers.

      # Each group of a partition may have its own tip. Under fast mining some block is always on its way,
      # so a node must also stand still.
      - alert: WindlassBitcoinForked
        expr: |-
          max by (namespace, network) (windlass_bitcoin_network_forks > windlass_bitcoin_network_partitions)
          and on (namespace, network) changes(windlass_bitcoin_node_height[5m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            Nodes of BitcoinNetwork {{ $labels.namespace }}/{{ $labels.network }} that can reach each other stay on different best blocks.
            See status.tips: mine a block to settle a tie, or delete the pod of a node that is stuck.

      - alert: WindlassBitcoinMempoolLarge
        expr: max by (namespace, network) (windlass_bitcoin_node_mempool_bytes) > 50e6
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            A mempool of BitcoinNetwork {{ $labels.namespace }}/{{ $labels.network }} holds {{ $value | humanize }}B, in the node's memory.
            Mine blocks, or set spec.mining.

  - name: windlass-bitcoin-operator
    rules:
      - alert: WindlassBitcoinOperatorDown
        expr: absent(windlass_operator_leader{job="bitcoin-network-operator"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            No bitcoin-network-operator leads, or it is not scraped. Nodes run on, but links, mining and scenarios stand still.
            Fix what kubectl describe and logs show of its pods.

      - alert: WindlassBitcoinOperatorFailing
        expr: sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job="bitcoin-network-operator"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The controller {{ $labels.controller }} of bitcoin-network-operator keeps failing.
            Fix the error in its log, which is often a quota, a missing right or an admission webhook.

      # A scenario that fails is a test's result.
      - alert: WindlassBitcoinResourceStalled
        expr: max by (namespace, kind, name, reason) (windlass_resource_stalled{job="bitcoin-network-operator", kind!="BitcoinScenario"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}
