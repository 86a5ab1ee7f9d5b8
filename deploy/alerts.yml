# Prometheus alert rules. They expect the scrape job to be named "tarry". See docs/monitoring.md.
groups:
  - name: tarry
    rules:
      - alert: TarryDown
        expr: up{job="tarry"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus cannot scrape {{ $labels.instance }}"
          description: "Check that the process runs, and that the scrape's token is valid and has the monitoring role."

      - alert: TarryStoreDown
        expr: tarry_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot use its store"
          description: "Nothing is confirmed or released meanwhile. Check PostgreSQL and the network to it."

      - alert: TarryDiskAlarm
        expr: tarry_disk_alarm == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} blocks publishers for lack of disk space"
          description: "Free or add space, or consume, cancel or purge messages."

      - alert: TarryDiskFilling
        expr: predict_linear(tarry_disk_free_bytes[1h], 4 * 3600) < tarry_disk_free_min_bytes
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} will reach its disk alarm within 4 hours"
          description: "Add space, or find the backlog that grows with tarry stats."

      - alert: TarryReleaseOverdue
        expr: max without (instance) (tarry_oldest_overdue_seconds{release="free"}) > 30
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Messages in vhost {{ $labels.vhost }} are overdue"
          description: "More is due than the broker can release, or release is held. See its log, sync time and processor use."

      - alert: TarryReleasePaused
        expr: max without (instance) (tarry_oldest_overdue_seconds{release="paused"}) > 3600
        labels:
          severity: warning
        annotations:
          summary: "A pause has held messages in vhost {{ $labels.vhost }} for over an hour"
          description: "If it was forgotten, end it with tarry release resume."

      - alert: TarryMessagesParked
        expr: max without (instance) (tarry_messages{state="parked"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Messages are parked in vhost {{ $labels.vhost }}"
          description: "They had nowhere to go. Find the cause with tarry doctor, mend it, and use tarry replay."

      - alert: TarryBridgeFailing
        expr: tarry_bridge_state{state="failing"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The {{ $labels.role }} {{ $labels.name }} on {{ $labels.instance }} is failing"
          description: "It keeps trying, and nothing that was confirmed is lost. See its last error with tarry bridges."

      - alert: TarryBridgeBlocked
        expr: tarry_bridge_state{state="blocked"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The far side of the {{ $labels.role }} {{ $labels.name }} takes no messages"
          description: "It has asked for a pause. On RabbitMQ, look for a memory or disk alarm."

      - alert: TarryBridgeBehind
        expr: max without (instance) (tarry_bridge_lag_seconds) > 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.role }} {{ $labels.name }} in vhost {{ $labels.vhost }} is over a minute behind"
          description: "Its messages come late. See its errors with tarry bridges, and the load on the far side."

      - alert: TarrySlowSync
        expr: histogram_quantile(0.99, rate(tarry_sync_duration_seconds_bucket[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Syncs are slow on {{ $labels.instance }}"
          description: "Every confirm and release waits for one. Check the disk or the database."

      - alert: TarryEventLoopBusy
        expr: rate(tarry_event_loop_delay_seconds_sum[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The event loop of {{ $labels.instance }} is held up more than half of the time"
          description: "Give the process a core of its own, or lessen its load."

      - alert: TarryCertificateExpiring
        expr: tarry_tls_expiry_timestamp_seconds - time() < 7 * 86400
        labels:
          severity: warning
        annotations:
          summary: "The TLS certificate of {{ $labels.instance }} expires within 7 days"
          description: "Replace its files. No restart is needed."

      - alert: TarryCertificateUnusable
        expr: tarry_tls_reload_failed == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot use its new certificate files"
          description: "It would not start with them. Its log has the cause."
