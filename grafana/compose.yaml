# For Docker Engine on Linux. With Docker Desktop, as on macOS, use compose.desktop.yaml.
#
# A bridged container cannot reach a sim that listens on the host's loopback.
# So these share the host's network, and listen on its loopback themselves.
name: starling

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro,z
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.2.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      STARLING_PROMETHEUS: http://127.0.0.1:9090
      STARLING_DASHBOARDS: /etc/starling/dashboards
    volumes:
      - ./grafana.ini:/etc/grafana/grafana.ini:ro,z
      - ./provisioning:/etc/grafana/provisioning:ro,z
      - ./dashboards:/etc/starling/dashboards:ro,z

volumes:
  prometheus:
