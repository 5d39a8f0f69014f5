# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: a lasting stall and lasting errors fire, and passing ones do not
    interval: 1m
    input_series:
      - &leader {series: 'windlass_operator_leader{job="bitcoin-network-operator"}', values: 1x400}
      - {series: 'windlass_resource_stalled{job="bitcoin-network-operator", kind="BitcoinNetwork", name="stuck", reason="SecretMissing"}', values: 1x30}
      - {series: 'windlass_resource_stalled{job="bitcoin-network-operator", kind="BitcoinNetwork", name="fixed", reason="SecretMissing"}', values: 1x5 0x25}
      - {series: 'windlass_resource_stalled{job="bitcoin-network-operator", kind="BitcoinScenario", name="test", reason="StepFailed"}', values: 1x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="bitcoin-network-operator", controller="failing"}', values: 0+4x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="bitcoin-network-operator", controller="recovered"}', values: 0+4x3 12x27}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassBitcoinResourceStalled", kind="BitcoinNetwork", name="stuck", reason="SecretMissing"}', value: 1}
          - {labels: '{alertname="WindlassBitcoinOperatorFailing", job="bitcoin-network-operator", controller="failing"}', value: 1}

  - name: a change of leader is quiet
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="bitcoin-network-operator", pod="old"}', values: 1x5 stale}
      - {series: 'windlass_operator_leader{job="bitcoin-network-operator", pod="new"}', values: 0x7 1x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples: []

  - name: a replica that never leads fires
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="bitcoin-network-operator"}', values: 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassBitcoinOperatorDown"}', value: 1}

  - name: a lost node and lost links fire, and a rollout does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_bitcoin_node_up{network="lost", pod="lost-0"}', values: 0x20}
      - {series: 'windlass_bitcoin_node_up{network="rolling", pod="rolling-0"}', values: 1 0x3 1x16}
      - {series: 'windlass_resource_ready{job="bitcoin-network-operator", kind="BitcoinNetwork", name="cut", reason="LinksMissing"}', values: 0x20}
      - {series: 'windlass_resource_ready{job="bitcoin-network-operator", kind="BitcoinNetwork", name="rolling", reason="LinksMissing"}', values: 0x3 stale}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WindlassBitcoinNodeDown", network="lost", pod="lost-0"}', value: 1}
          - {labels: '{alertname="WindlassBitcoinLinksWrong", kind="BitcoinNetwork", name="cut"}', value: 1}

  - name: a lasting fork fires, and a partition or fast mining does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_bitcoin_network_forks{network="tied"}', values: 2x30}
      - {series: 'windlass_bitcoin_network_partitions{network="tied"}', values: 1x30}
      - {series: 'windlass_bitcoin_node_height{network="tied", pod="tied-0"}', values: 205x30}
      - {series: 'windlass_bitcoin_network_forks{network="split"}', values: 2x30}
      - {series: 'windlass_bitcoin_network_partitions{network="split"}', values: 2x30}
      - {series: 'windlass_bitcoin_node_height{network="split", pod="split-0"}', values: 205x30}
      - {series: 'windlass_bitcoin_network_forks{network="busy"}', values: 2x30}
      - {series: 'windlass_bitcoin_network_partitions{network="busy"}', values: 1x30}
      - {series: 'windlass_bitcoin_node_height{network="busy", pod="busy-0"}', values: 200+60x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassBitcoinForked", network="tied"}', value: 1}

  - name: a mempool that nobody mines fires, and a load that is mined does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_bitcoin_node_mempool_bytes{network="idle", pod="idle-0"}', values: 6e7x40}
      - {series: 'windlass_bitcoin_node_mempool_bytes{network="mined", pod="mined-0"}', values: 6e7x10 0x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="WindlassBitcoinMempoolLarge", network="idle"}', value: 1}
