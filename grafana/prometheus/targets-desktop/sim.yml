# The metrics.listen of each sim to watch, as a container of Docker Desktop reaches the host's loopback.
- targets: ["host.docker.internal:9464"]
