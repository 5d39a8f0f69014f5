# Each test lists every alert that fires at any time in it, so all other series prove an alert quiet.
rule_files: [alerts.yaml]
tests:
  - name: a lasting stall and lasting errors fire, and passing ones do not
    interval: 1m
    input_series:
      - &leader {series: 'windlass_operator_leader{job="postgresql-operator"}', values: 1x400}
      - {series: 'windlass_resource_stalled{job="postgresql-operator", kind="Database", name="stuck", reason="Refused"}', values: 1x30}
      - {series: 'windlass_resource_stalled{job="postgresql-operator", kind="Database", name="fixed", reason="Refused"}', values: 1x5 0x25}
      - {series: 'windlass_resource_stalled{job="postgresql-operator", kind="Backup", name="once", reason="Failed"}', values: 1x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="postgresql-operator", controller="failing"}', values: 0+4x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="postgresql-operator", controller="recovered"}', values: 0+4x3 12x27}
    promql_expr_test:
      - expr: &fired max without (alertstate, severity) (max_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlResourceStalled", kind="Database", name="stuck", reason="Refused"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlOperatorFailing", job="postgresql-operator", controller="failing"}', value: 1}

  - name: a change of leader is quiet
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="postgresql-operator", pod="old"}', values: 1x5 stale}
      - {series: 'windlass_operator_leader{job="postgresql-operator", pod="new"}', values: 0x7 1x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples: []

  - name: a replica that never leads fires
    interval: 1m
    input_series:
      - {series: 'windlass_operator_leader{job="postgresql-operator"}', values: 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlOperatorDown"}', value: 1}

  - name: an outage fires, and a failover of a minute or a first start does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_up{postgresql="down"}', values: 1 0x10}
      - {series: 'windlass_postgresql_expected_up{postgresql="down"}', values: 1x10}
      - {series: 'windlass_postgresql_up{postgresql="blip"}', values: 1 0 1x10}
      - {series: 'windlass_postgresql_expected_up{postgresql="blip"}', values: 1x10}
      - {series: 'windlass_postgresql_up{postgresql="new"}', values: 0x10}
      - {series: 'windlass_postgresql_expected_up{postgresql="new"}', values: 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlDown", postgresql="down"}', value: 1}

  - name: a hibernated server is quiet, and so is all that waits for it
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_up{postgresql="db"}', values: 0x400}
      - {series: 'windlass_postgresql_expected_up{postgresql="db"}', values: 0x400}
      - {series: 'windlass_postgresql_instance_healthy{postgresql="db", pod="db-2"}', values: 0x400}
      - {series: 'windlass_postgresql_failovers_total{postgresql="db"}', values: 2x400}
      - {series: 'windlass_postgresql_run_active{postgresql="db", kind="Backup", name="nightly"}', values: 1x400}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Postgresql", name="db", reason="Hibernated"}', values: 0x400}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Pooler", name="pool", reason="PostgresqlDown"}', values: 0x400}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Database", name="shop", reason="NoPrimary"}', values: 0x400}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Backup", name="nightly", reason="WaitingForServer"}', values: 0x400}
    promql_expr_test:
      - expr: *fired
        eval_time: 400m
        exp_samples: []

  - name: a stuck rollout fires, and one of ten minutes does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_up{postgresql="stuck"}', values: 1x70}
      - {series: 'windlass_postgresql_instance_healthy{postgresql="stuck", pod="stuck-2"}', values: 0x70}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Postgresql", name="stuck", reason="Degraded"}', values: 0x70}
      - {series: 'windlass_postgresql_up{postgresql="brief"}', values: 1x70}
      - {series: 'windlass_postgresql_instance_healthy{postgresql="brief", pod="brief-2"}', values: 0x10 1x60}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Postgresql", name="brief", reason="RollingOut"}', values: 0x10 stale}
    promql_expr_test:
      - expr: *fired
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlInstanceUnhealthy", postgresql="stuck", pod="stuck-2"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlNotReady", kind="Postgresql", name="stuck"}', value: 1}

  - name: a failover fires even if the operator moved with it, and an old one or a switchover does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_failovers_total{postgresql="moved", pod="old"}', values: 1x5 stale}
      - {series: 'windlass_postgresql_failovers_total{postgresql="moved", pod="new"}', values: _x7 2x10}
      - {series: 'windlass_postgresql_failovers_total{postgresql="calm", pod="old"}', values: 3x5 stale}
      - {series: 'windlass_postgresql_failovers_total{postgresql="calm", pod="new"}', values: _x7 3x10}
      - {series: 'windlass_postgresql_switchovers_total{postgresql="calm"}', values: 0x5 1x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlFailedOver", postgresql="moved"}', value: 1}

  - name: figures fire beyond their limits, and not short of them or in a burst
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_instance_lag_seconds{postgresql="bad", pod="bad-2"}', values: 0+30x20}
      - {series: 'windlass_postgresql_instance_lag_seconds{postgresql="fine", pod="fine-2"}', values: 0 300x5 1x15}
      - {series: 'windlass_postgresql_instance_connections{postgresql="bad", pod="bad-2"}', values: 90x20}
      - {series: 'windlass_postgresql_instance_connections_limit{postgresql="bad", pod="bad-2"}', values: 94x20}
      - {series: 'windlass_postgresql_instance_connections{postgresql="fine", pod="fine-2"}', values: 70x9 94 70x9}
      - {series: 'windlass_postgresql_instance_connections_limit{postgresql="fine", pod="fine-2"}', values: 94x20}
      - {series: 'windlass_postgresql_instance_disk_free_bytes{postgresql="bad", pod="bad-2"}', values: 10x20}
      - {series: 'windlass_postgresql_instance_disk_size_bytes{postgresql="bad", pod="bad-2"}', values: 100x20}
      - {series: 'windlass_postgresql_instance_disk_free_bytes{postgresql="fine", pod="fine-2"}', values: 19x20}
      - {series: 'windlass_postgresql_instance_disk_size_bytes{postgresql="fine", pod="fine-2"}', values: 100x20}
      - {series: 'windlass_postgresql_read_only{postgresql="bad"}', values: 1x20}
      - {series: 'windlass_postgresql_read_only{postgresql="fine"}', values: 0x20}
      - {series: 'windlass_postgresql_transaction_id_age{postgresql="bad"}', values: 1.1e9x20}
      - {series: 'windlass_postgresql_transaction_id_age{postgresql="fine"}', values: 2e8x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlReplicationLagging", postgresql="bad", pod="bad-2"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlConnectionsNearLimit", postgresql="bad", pod="bad-2"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlDiskFilling", postgresql="bad", pod="bad-2"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlReadOnly", postgresql="bad"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlWraparoundNear", postgresql="bad"}', value: 1}

  - name: an archive that fails or stands still fires, and a short outage does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_archive_failing{postgresql="refused"}', values: 1x20}
      - {series: 'windlass_postgresql_archive_end_timestamp_seconds{postgresql="still"}', values: 60x20}
      - {series: 'windlass_postgresql_archive_failing{postgresql="fine"}', values: 0 1x3 0x16}
      - {series: 'windlass_postgresql_archive_end_timestamp_seconds{postgresql="fine"}', values: 0x4 300+60x15}
    promql_expr_test:
      - expr: *fired
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlArchiveBehind", postgresql="refused"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlArchiveBehind", postgresql="still"}', value: 1}

  - name: backups that fail, hang or are missing fire, and one of an hour does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_postgresql_run_failed{postgresql="failed", kind="Backup", name="nightly"}', values: 1x400}
      - {series: 'windlass_postgresql_up{postgresql="hung"}', values: 1x400}
      - {series: 'windlass_postgresql_run_active{postgresql="hung", kind="Backup", name="nightly"}', values: 1x400}
      - {series: 'windlass_postgresql_archive_failing{postgresql="bare"}', values: 0x400}
      - {series: 'windlass_postgresql_up{postgresql="fine"}', values: 1x400}
      - {series: 'windlass_postgresql_run_failed{postgresql="fine", kind="Backup", name="nightly"}', values: 0x400}
      - {series: 'windlass_postgresql_run_active{postgresql="fine", kind="Backup", name="nightly"}', values: 1x60 0x340}
      - {series: 'windlass_postgresql_archive_failing{postgresql="fine"}', values: 0x400}
      - {series: 'windlass_postgresql_archive_start_timestamp_seconds{postgresql="fine"}', values: _x60 3600x340}
    promql_expr_test:
      - expr: *fired
        eval_time: 400m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlRunFailed", postgresql="failed", kind="Backup", name="nightly"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlRunStuck", postgresql="hung", kind="Backup", name="nightly"}', value: 1}
          - {labels: '{alertname="WindlassPostgresqlNotRestorable", postgresql="bare"}', value: 1}

  - name: a reference to nothing fires, and one that is applied a little later does not
    interval: 1m
    input_series:
      - *leader
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Migration", name="typo", reason="DatabaseMissing"}', values: 0x40}
      - {series: 'windlass_resource_ready{job="postgresql-operator", kind="Migration", name="early", reason="DatabaseMissing"}', values: 0x5 stale}
    promql_expr_test:
      - expr: *fired
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="WindlassPostgresqlResourceWaiting", kind="Migration", name="typo"}', value: 1}
