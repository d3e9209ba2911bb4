# Prometheus alert rules for Growler. They need no particular job names. See docs/monitoring.md.
groups:
  - name: growler
    rules:
      - alert: GrowlerCommitOutcomeUnknown
        expr: increase(growler_commits_total{outcome="unknown"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not tell a client whether its commit was applied."
          description: >-
            Nothing is lost, but the client must look at the table, or send the same idempotency key
            again, before it deletes any file. The audit log names it, as COMMIT_STATE_UNKNOWN.

      - alert: GrowlerCommitsFailing
        expr: >-
          sum by (job, instance) (rate(growler_commits_total{outcome="failed"}[5m]))
          / sum by (job, instance) (rate(growler_commits_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of commits fail on {{ $labels.instance }}."
          description: None of them was applied. The `reason` label of the request counters says why.

      - alert: GrowlerStoreDamaged
        # These series begin with the first such request, in which increase() sees no rise.
        expr: >-
          group by (job, instance) (
            increase(growler_grpc_requests_total{reason="STORE_DAMAGED"}[10m]) > 0
            or increase(growler_http_requests_total{reason="STORE_DAMAGED"}[10m]) > 0
            or (growler_grpc_requests_total{reason="STORE_DAMAGED"}
              unless growler_grpc_requests_total{reason="STORE_DAMAGED"} offset 10m)
            or (growler_http_requests_total{reason="STORE_DAMAGED"}
              unless growler_http_requests_total{reason="STORE_DAMAGED"} offset 10m)
          )
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses a damaged root or segment."
          description: Run `growler verify`, which names the object.

      - alert: GrowlerServiceAbsent
        expr: >-
          absent(growler_build_info{component="catalog"})
          or absent(growler_build_info{component="vendor"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.component }} can be scraped."
          description: Check that one is running, and that Prometheus can reach its --port.

      - alert: GrowlerRegistryStale
        # By the time of the scrape, so that the interval between scrapes does not count.
        expr: >-
          timestamp(growler_registry_last_read_timestamp_seconds)
          - growler_registry_last_read_timestamp_seconds > 10
          and on (job, instance) growler_build_info{component="catalog"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the registry, and has stopped serving."
          description: Its /readyz gives the cause, which is in the store or the vendor.

      - alert: GrowlerCredentialsFailing
        expr: >-
          sum by (job, provider) (rate(growler_credentials_total{outcome="failed"}[5m]))
          / sum by (job, provider) (rate(growler_credentials_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of requests for {{ $labels.provider }} credentials fail."
          description: The vendor's log has the cloud's answer.

      - alert: GrowlerStoreRequestsFailing
        expr: >-
          sum by (job, scheme) (
            rate(growler_store_requests_total{outcome=~"failed|throttled|unknown"}[5m])
          ) / sum by (job, scheme) (rate(growler_store_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of requests to {{ $labels.scheme }} storage fail or are throttled."
          description: Run `growler check-store`, and look at the cloud's limits on requests.

      - alert: GrowlerOverloaded
        expr: rate(growler_overload_refusals_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning requests away."
          description: Unless storage or a token service is slow, add replicas.

      - alert: GrowlerReplicasRacing
        expr: >-
          sum by (job) (rate(growler_root_writes_total{outcome="lost"}[5m]))
          / sum by (job) (rate(growler_root_writes_total[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of writes lose a race with another replica.
          description: Give the replicas --peers, and check in their logs that they reach each other.

      - alert: GrowlerLogPastLimit
        expr: max by (job) (growler_root_log_fullness_max_ratio) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A catalog's log stays far past its compaction limit, so commits grow slower.
          description: The console shows which. The log of the catalog process says why.

      - alert: GrowlerCompactorAbsent
        expr: absent(growler_build_info{component="compactor"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No compactor can be scraped.
          description: Commits go on, but old segments and dropped tables stay.

      - alert: GrowlerCompactorFailing
        expr: increase(growler_compactor_faults_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The background work of {{ $labels.instance }} keeps failing."
          description: Its log names the catalog and the cause, once a minute.

      - alert: GrowlerFileDescriptorsLow
        expr: process_open_fds / process_max_fds > 0.8 and on (job, instance) growler_build_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used over 80% of its file descriptors."
          description: Raise its hard limit on open files.
