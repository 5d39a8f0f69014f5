groups:
  - name: windlass-library-operator
    rules:
      - alert: WindlassLibraryOperatorDown
        expr: absent(windlass_operator_leader{job="library-operator"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            No library-operator leads, or it is not scraped. Its pods also convert Books between versions.
            Fix what kubectl describe and logs show of its pods.

      - alert: WindlassLibraryOperatorFailing
        expr: sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job="library-operator"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The controller {{ $labels.controller }} of library-operator keeps failing.
            Fix the error in its log, which is often a quota, a missing right or an admission webhook.

      # An overdue Loan is no fault of the platform.
      - alert: WindlassLibraryResourceStalled
        expr: max by (namespace, kind, name, reason) (windlass_resource_stalled{job="library-operator", reason!="Overdue"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}
