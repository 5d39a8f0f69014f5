# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: no replica fires
    interval: 1m
    input_series:
      - {series: 'up{job="webhooks"}', values: 0x10}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassWebhooksDown"}', value: 1}

  - name: one replica of two, with few slow requests, is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="webhooks", pod="a"}', values: 0x30}
      - {series: 'up{job="webhooks", pod="b"}', values: 1x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="1"}', values: 0+95x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="5"}', values: 0+100x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples: []

  - name: many slow requests fire
    interval: 1m
    input_series:
      - {series: 'up{job="webhooks"}', values: 1x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="1"}', values: 0+50x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="5"}', values: 0+100x30}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="webhooks", le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassWebhooksSlow", job="webhooks"}', value: 1}
