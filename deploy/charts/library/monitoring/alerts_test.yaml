# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: a lasting stall and lasting errors fire, and passing ones do not
    interval: 1m
    input_series:
      - &leader {series: 'windlass_operator_leader{job="library-operator"}', values: 1x400}
      - {series: 'windlass_resource_stalled{job="library-operator", kind="Book", name="stuck", reason="DuplicateISBN"}', values: 1x30}
      - {series: 'windlass_resource_stalled{job="library-operator", kind="Book", name="fixed", reason="DuplicateISBN"}', values: 1x5 0x25}
      - {series: 'windlass_resource_stalled{job="library-operator", kind="Loan", name="late", reason="Overdue"}', values: 1x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="library-operator", controller="failing"}', values: 0+4x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="library-operator", controller="recovered"}', values: 0+4x3 12x27}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassLibraryResourceStalled", kind="Book", name="stuck", reason="DuplicateISBN"}', value: 1}
          - {labels: '{alertname="WindlassLibraryOperatorFailing", job="library-operator", controller="failing"}', value: 1}

  - name: a change of leader is quiet
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="library-operator", pod="old"}', values: 1x5 stale}
      - {series: 'windlass_operator_leader{job="library-operator", pod="new"}', values: 0x7 1x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples: []

  - name: a replica that never leads fires
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="library-operator"}', values: 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassLibraryOperatorDown"}', value: 1}
