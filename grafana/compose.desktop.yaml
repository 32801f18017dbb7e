# For Docker Desktop, as on macOS. With Docker Engine on Linux, use compose.yaml.
#
# Its containers live in a virtual machine, and reach the host's loopback as
# host.docker.internal. They listen on all of their own addresses, and are
# published on the host's loopback only.
name: starling

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - ./prometheus/targets-desktop:/etc/prometheus/targets:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.2.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SERVER_HTTP_ADDR: 0.0.0.0
      STARLING_PROMETHEUS: http://prometheus:9090
      STARLING_DASHBOARDS: /etc/starling/dashboards
    volumes:
      - ./grafana.ini:/etc/grafana/grafana.ini:ro
      - ./provisioning:/etc/grafana/provisioning:ro
      - ./dashboards:/etc/starling/dashboards:ro

volumes:
  prometheus:
