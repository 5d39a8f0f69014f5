groups:
  # Each rule drops the labels of the operator's pod, so that an alert stays the same one under another leader.
  - name: windlass-postgresql-servers
    rules:
      - alert: WindlassPostgresqlDown
        expr: |-
          max by (namespace, postgresql) (windlass_postgresql_up) == 0
          and on (namespace, postgresql) windlass_postgresql_expected_up == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} has no primary that takes clients.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe postgresql {{ $labels.postgresql }}

      - alert: WindlassPostgresqlInstanceUnhealthy
        expr: |-
          max by (namespace, postgresql, pod) (windlass_postgresql_instance_healthy) == 0
          and on (namespace, postgresql) windlass_postgresql_up == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The standby {{ $labels.namespace }}/{{ $labels.pod }} does not keep up, so its server has a copy less.
            Fix the cause in status.instances, or delete its claim and pod to clone it afresh.

      # increase() would miss a failover during which the operator's pod was replaced too.
      - alert: WindlassPostgresqlFailedOver
        expr: |-
          max by (namespace, postgresql) (windlass_postgresql_failovers_total)
          > min by (namespace, postgresql) (min_over_time(windlass_postgresql_failovers_total[15m]))
        labels: {severity: warning}
        annotations:
          summary: >-
            Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} lost its primary, and another instance took over.
            Fix what ended the former one: see its log and its node's events.

      - alert: WindlassPostgresqlReplicationLagging
        expr: max by (namespace, postgresql, pod) (windlass_postgresql_instance_lag_seconds) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The standby {{ $labels.namespace }}/{{ $labels.pod }} replays {{ $value | humanizeDuration }} behind, which slows a failover.
            End long queries on it, or give it more CPU or a faster volume.

      - alert: WindlassPostgresqlConnectionsNearLimit
        expr: max by (namespace, postgresql, pod) (windlass_postgresql_instance_connections / windlass_postgresql_instance_connections_limit) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.namespace }}/{{ $labels.pod }} uses {{ $value | humanizePercentage }} of its connections.
            Put a Pooler in front of it, or raise max_connections in spec.parameters.

      # With spec.storage.maxSize, volumes grow at 20%.
      - alert: WindlassPostgresqlDiskFilling
        expr: min by (namespace, postgresql, pod) (windlass_postgresql_instance_disk_free_bytes / windlass_postgresql_instance_disk_size_bytes) < 0.15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The volume of {{ $labels.namespace }}/{{ $labels.pod }} has {{ $value | humanizePercentage }} left.
            Raise spec.storage.size or spec.storage.maxSize.

      - alert: WindlassPostgresqlReadOnly
        expr: max by (namespace, postgresql) (windlass_postgresql_read_only) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} refuses writes for lack of room. Raise spec.storage.size.

      - alert: WindlassPostgresqlWraparoundNear
        expr: max by (namespace, postgresql) (windlass_postgresql_transaction_id_age) > 1e9
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: >-
            Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} has used half of its transaction IDs, and stops writes at their end.
            End old transactions, drop unused replication slots, and run VACUUM.

      - alert: WindlassPostgresqlNotReady
        expr: |-
          max by (namespace, kind, name) (windlass_resource_ready{kind="Postgresql", reason!="Hibernated"}) == 0
          unless on (namespace, kind, name) windlass_resource_stalled == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not ended its start, rollout or repair within an hour.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}

  - name: windlass-postgresql-backups
    rules:
      # Only a primary that is up has these series.
      - alert: WindlassPostgresqlArchiveBehind
        expr: |-
          max by (namespace, postgresql) (windlass_postgresql_archive_failing) == 1
          or time() - max by (namespace, postgresql) (windlass_postgresql_archive_end_timestamp_seconds) > 300
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: >-
            The newest commits of Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} are in no bucket, and WAL fills its volumes.
            Fix the bucket or its credentials, as the Archiving condition says: kubectl -n {{ $labels.namespace }} describe postgresql {{ $labels.postgresql }}

      - alert: WindlassPostgresqlNotRestorable
        expr: |-
          max by (namespace, postgresql) (windlass_postgresql_archive_failing) == 0
          unless on (namespace, postgresql) windlass_postgresql_archive_start_timestamp_seconds
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: >-
            Postgresql {{ $labels.namespace }}/{{ $labels.postgresql }} archives WAL, but has no backup to replay it on. Apply a Backup.

      - alert: WindlassPostgresqlRunFailed
        expr: max by (namespace, postgresql, kind, name) (windlass_postgresql_run_failed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            The last run of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} failed.
            Fix the cause in status.lastRun.failure, and delete it if it has no schedule.

      # A backup waits for a hibernated server.
      - alert: WindlassPostgresqlRunStuck
        expr: |-
          max by (namespace, postgresql, kind, name) (windlass_postgresql_run_active) == 1
          and on (namespace, postgresql) windlass_postgresql_up == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been running for six hours, and skips its schedule meanwhile.
            Fix what its Ready condition names, or take incremental backups: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}

  - name: windlass-postgresql-operator
    rules:
      - alert: WindlassPostgresqlOperatorDown
        expr: absent(windlass_operator_leader{job="postgresql-operator"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            No postgresql-operator leads, or it is not scraped. Servers fail over without it, but deleted pods stay away,
            no backup starts, and no other alert on servers can fire.
            Fix what kubectl describe and logs show of its pods.

      - alert: WindlassPostgresqlOperatorFailing
        expr: sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job="postgresql-operator"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The controller {{ $labels.controller }} of postgresql-operator keeps failing.
            Fix the error in its log, which is often a quota, a missing right or an admission webhook.

      # A failed run has its own alert.
      - alert: WindlassPostgresqlResourceStalled
        expr: max by (namespace, kind, name, reason) (windlass_resource_stalled{job="postgresql-operator", reason!="Failed"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}

      # Waiting for a server that is down or hibernates has other reasons.
      - alert: WindlassPostgresqlResourceWaiting
        expr: |-
          max by (namespace, kind, name) (windlass_resource_ready{
            job="postgresql-operator", reason=~".+Missing|NoBackup|OwnerUnknown|QueryFailed|Retrying|Unschedulable"
          }) == 0
          unless on (namespace, kind, name) windlass_resource_stalled == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} waits for something that does not come by itself.
            Do what its Ready condition says: kubectl -n {{ $labels.namespace }} describe {{ $labels.kind }} {{ $labels.name }}
