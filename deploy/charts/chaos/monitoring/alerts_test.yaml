# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: a lasting stall and lasting errors fire, and passing ones do not
    interval: 1m
    input_series:
      - &leader {series: 'windlass_operator_leader{job="chaos-operator"}', values: 1x400}
      - {series: 'windlass_resource_stalled{job="chaos-operator", kind="Monkey", name="stuck", reason="NamespaceNotEnabled"}', values: 1x30}
      - {series: 'windlass_resource_stalled{job="chaos-operator", kind="Monkey", name="fixed", reason="NamespaceNotEnabled"}', values: 1x5 0x25}
      - {series: 'controller_runtime_reconcile_errors_total{job="chaos-operator", controller="failing"}', values: 0+4x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="chaos-operator", controller="recovered"}', values: 0+4x3 12x27}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassChaosResourceStalled", kind="Monkey", name="stuck", reason="NamespaceNotEnabled"}', value: 1}
          - {labels: '{alertname="WindlassChaosOperatorFailing", job="chaos-operator", controller="failing"}', value: 1}

  - name: a change of leader is quiet
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="chaos-operator", pod="old"}', values: 1x5 stale}
      - {series: 'windlass_operator_leader{job="chaos-operator", pod="new"}', values: 0x7 1x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples: []

  - name: a replica that never leads fires
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="chaos-operator"}', values: 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassChaosOperatorDown"}', value: 1}
