# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a run stalls after five minutes and five times its longest round, or an hour in its first
    interval: 1m
    input_series:
      - {series: 'starling_round_age_seconds{run="quick"}', values: 0+60x10 1x60}
      - {series: 'starling_longest_round_seconds{run="quick"}', values: 2x10 660x60}
      - {series: 'starling_round_age_seconds{run="slow"}', values: 0+60x55 stale}
      - {series: 'starling_longest_round_seconds{run="slow"}', values: 600x55 stale}
      - {series: 'starling_round_age_seconds{run="first"}', values: 0+60x70}
      - {series: 'starling_round_age_seconds{run="ended"}', values: 0 1 stale}
      - {series: 'starling_longest_round_seconds{run="ended"}', values: 2x70}
    alert_rule_test:
      - {alertname: StarlingRunStalled, eval_time: 5m, exp_alerts: []}
      - alertname: StarlingRunStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {run: quick, severity: warning}
            exp_annotations: {summary: quick has finished no round for 6m 0s.}
      - {alertname: StarlingRunStalled, eval_time: 11m, exp_alerts: []}
      - {alertname: StarlingRunStalled, eval_time: 50m, exp_alerts: []}
      - alertname: StarlingRunStalled
        eval_time: 51m
        exp_alerts:
          - exp_labels: {run: slow, severity: warning}
            exp_annotations: {summary: slow has finished no round for 51m 0s.}
      - {alertname: StarlingRunStalled, eval_time: 60m, exp_alerts: []}
      - alertname: StarlingRunStalled
        eval_time: 61m
        exp_alerts:
          - exp_labels: {run: first, severity: warning}
            exp_annotations: {summary: first has finished no round for 1h 1m 0s.}

  - name: one scrape of a diverged run is enough, and the alert outlives the process
    interval: 1m
    input_series:
      - {series: 'starling_run_state{run="bad", state="diverged"}', values: 0 0 1 stale}
      - {series: 'starling_run_state{run="good", state="diverged"}', values: 0 0 0 stale}
      - {series: 'starling_run_state{run="good", state="done"}', values: 0 0 1 stale}
    alert_rule_test:
      - {alertname: StarlingRunDiverged, eval_time: 1m, exp_alerts: []}
      - alertname: StarlingRunDiverged
        eval_time: 10m
        exp_alerts:
          - exp_labels: {run: bad, severity: critical}
            exp_annotations: {summary: bad diverged. Its summary.json says where.}
      - {alertname: StarlingRunDiverged, eval_time: 18m, exp_alerts: []}

  - name: a lost worker is named once across attempts, and a run that ends loses none
    interval: 1m
    input_series:
      - {series: 'starling_worker_up{run="r", attempt="1", worker="a:7000"}', values: 1 1 1 stale}
      - {series: 'starling_worker_up{run="r", attempt="1", worker="b:7000"}', values: 1 1 1 stale}
      - {series: 'starling_worker_up{run="r", attempt="2", worker="a:7000"}', values: _ _ _ 1 1 stale}
      - {series: 'starling_worker_up{run="r", attempt="2", worker="b:7000"}', values: _ _ _ 0 0 stale}
    alert_rule_test:
      - {alertname: StarlingWorkerLost, eval_time: 2m, exp_alerts: []}
      - alertname: StarlingWorkerLost
        eval_time: 10m
        exp_alerts:
          - exp_labels: {run: r, worker: "b:7000", severity: warning}
            exp_annotations: {summary: "r lost the worker b:7000."}
      - {alertname: StarlingWorkerLost, eval_time: 20m, exp_alerts: []}
