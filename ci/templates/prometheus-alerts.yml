# Alerts on the metrics of `assay-health --prometheus`. Name this file under rule_files in prometheus.yml.
groups:
  - name: assay
    rules:
      - alert: AssayFoundAFault
        expr: assay_health_verdict_info and ignoring (verdict) assay_health_status == 1
        annotations: {summary: "{{ $labels.instance }}: {{ $labels.verdict }}"}
      - alert: AssayCannotTell
        expr: assay_health_verdict_info and ignoring (verdict) assay_health_status > 1
        for: 10m  # the status is 3 while a check runs
        annotations: {summary: "{{ $labels.instance }}: {{ $labels.verdict }}"}
      - alert: AssayPassiveFoundAFault
        expr: assay_passive_health_verdict_info and ignoring (verdict) assay_passive_health_status == 1
        annotations: {summary: "{{ $labels.instance }}: {{ $labels.verdict }}"}
      - alert: AssayPassiveCannotTell
        expr: assay_passive_health_verdict_info and ignoring (verdict) assay_passive_health_status > 1
        for: 10m
        annotations: {summary: "{{ $labels.instance }}: {{ $labels.verdict }}"}
      # A busy node gets only the passive check, so allow for your longest job. A file that could not be written is removed.
      - alert: AssayHasNotRun
        expr: time() - last_over_time(assay_health_timestamp_seconds[14d]) > 7 * 86400
        annotations: {summary: "{{ $labels.instance }} has not been checked for 7 days"}
