groups:
  - name: starling
    rules:
      # A round may take a second or an hour, so the run's own longest is the measure.
      - alert: StarlingRunStalled
        expr: |
          max by (run) (
            (starling_round_age_seconds > 300) > 5 * starling_longest_round_seconds
            or
            (starling_round_age_seconds > 3600 unless starling_longest_round_seconds)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} has finished no round for {{ $value | humanizeDuration }}."

      # sim may exit at once after these two, so they look back past its last scrape.
      - alert: StarlingRunDiverged
        expr: max by (run) (last_over_time(starling_run_state{state="diverged"}[15m])) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.run }} diverged. Its summary.json says where."

      - alert: StarlingWorkerLost
        expr: min by (run, worker) (last_over_time(starling_worker_up[15m])) == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} lost the worker {{ $labels.worker }}."
