groups:
  - name: windlass-chaos-operator
    rules:
      - alert: WindlassChaosOperatorDown
        expr: absent(windlass_operator_leader{job="chaos-operator"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            No chaos-operator leads, or it is not scraped. No Monkey runs.
            Fix what kubectl describe and logs show of its pods.

      - alert: WindlassChaosOperatorFailing
        expr: sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job="chaos-operator"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The controller {{ $labels.controller }} of chaos-operator keeps failing.
            Fix the error in its log, which is often a quota, a missing right or an admission webhook.

      - alert: WindlassChaosResourceStalled
        expr: max by (namespace, kind, name, reason) (windlass_resource_stalled{job="chaos-operator"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}
