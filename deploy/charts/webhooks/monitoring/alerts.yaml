groups:
  - name: windlass-webhooks
    rules:
      - alert: WindlassWebhooksDown
        expr: absent(up{job="webhooks"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            No pod of the Windlass webhooks answers a scrape, so changes to resources may be refused.
            Fix what kubectl describe and logs show of its pods, or uninstall the chart: the operators work without it.

      - alert: WindlassWebhooksSlow
        expr: histogram_quantile(0.9, sum by (job, le) (rate(controller_runtime_webhook_latency_seconds_bucket{job="webhooks"}[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            A tenth of the admission requests to the Windlass webhooks take over a second.
            Give them more CPU or replicas, and check the API server's own latency.
