# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: no replica fires
    interval: 1m
    input_series:
      - {series: 'up{job="explorer"}', values: 0x10}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassExplorerDown"}', value: 1}

  - name: a restart is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="explorer"}', values: 1 0x2 1x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples: []
