# The metrics.listen of each sim to watch.
- targets: ["127.0.0.1:9464"]
