# For `promtool test rules`: each alert of the template fires for its own node alone.
rule_files: [../../ci/templates/prometheus-alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'assay_health_status{instance="good"}', values: 0 0 0 3}
      - {series: 'assay_health_verdict_info{instance="good", verdict="PASSED"}', values: 1 1 1 stale}
      - {series: 'assay_health_verdict_info{instance="good", verdict="UNKNOWN"}', values: _ _ _ 1}
      - {series: 'assay_health_timestamp_seconds{instance="good"}', values: 0+0x3}
      - {series: 'assay_health_status{instance="bad"}', values: 1+0x3}
      - {series: 'assay_health_verdict_info{instance="bad", verdict="FAILED"}', values: 1+0x3}
      - {series: 'assay_health_status{instance="unsure"}', values: 3+0x3}
      - {series: 'assay_health_verdict_info{instance="unsure", verdict="UNKNOWN"}', values: 1+0x3}
      - {series: 'assay_health_timestamp_seconds{instance="silent"}', values: -700000 stale}
    alert_rule_test:
      - eval_time: 15m
        alertname: AssayFoundAFault
        exp_alerts: [{exp_labels: {instance: bad, verdict: FAILED}, exp_annotations: {summary: "bad: FAILED"}}]
      - eval_time: 15m
        alertname: AssayCannotTell
        exp_alerts: [{exp_labels: {instance: unsure, verdict: UNKNOWN}, exp_annotations: {summary: "unsure: UNKNOWN"}}]
      - eval_time: 15m
        alertname: AssayHasNotRun
        exp_alerts: [{exp_labels: {instance: silent}, exp_annotations: {summary: silent has not been checked for 7 days}}]
