global:
  # No round is lost at a longer interval, but a run may be over before its first scrape.
  # Keep timeInterval in ../provisioning/datasources/starling.yaml equal to this.
  scrape_interval: 1s
  evaluation_interval: 5s

rule_files: [rules.yml]

scrape_configs:
  - job_name: starling
    # Prometheus reads these files again whenever they change.
    file_sd_configs:
      - files: [targets/*.yml]
