#!/usr/bin/env bash
# Runs an installed Prometheus and Grafana on loopback, without Docker, until Ctrl-C.
# GRAFANA_HOME names Grafana's folder (it holds conf/defaults.ini) if it is in no usual place.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
state=${XDG_STATE_HOME:-$HOME/.local/state}/starling

fail() {
	echo "$0: $*" >&2
	exit 1
}

if [[ -z ${GRAFANA_HOME:-} ]]; then
	for GRAFANA_HOME in /opt/homebrew/opt/grafana/share/grafana /usr/local/opt/grafana/share/grafana /usr/share/grafana; do
		[[ -f $GRAFANA_HOME/conf/defaults.ini ]] && break
	done
fi
PATH=$GRAFANA_HOME/bin:$PATH
command -v prometheus >/dev/null || fail "prometheus is not on PATH; install it"
[[ -f $GRAFANA_HOME/conf/defaults.ini ]] && command -v grafana >/dev/null ||
	fail "found no Grafana; install it, or set GRAFANA_HOME to its folder"

# Packages often leave services of their own on 9090 and 3000.
prometheus_port=${PROMETHEUS_PORT:-9090}
grafana_port=${GRAFANA_PORT:-3000}
mkdir -p "$state"
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT

prometheus --config.file="$here/prometheus/prometheus.yml" --storage.tsdb.path="$state/prometheus" \
	--web.listen-address="127.0.0.1:$prometheus_port" --log.level=warn &
prometheus=$!

STARLING_PROMETHEUS=http://127.0.0.1:$prometheus_port STARLING_DASHBOARDS=$here/dashboards \
	GF_SERVER_HTTP_PORT=$grafana_port GF_PATHS_PROVISIONING=$here/provisioning GF_PATHS_DATA=$state/grafana \
	GF_PATHS_PLUGINS=$state/grafana/plugins GF_LOG_MODE=console GF_LOG_LEVEL=warn \
	grafana server --homepath "$GRAFANA_HOME" --config "$here/grafana.ini" &
grafana=$!

echo "Grafana is starting at http://127.0.0.1:$grafana_port/. Ctrl-C stops it and Prometheus."
while kill -0 "$prometheus" 2>/dev/null && kill -0 "$grafana" 2>/dev/null; do
	sleep 1
done
fail "Prometheus or Grafana has stopped. If a port is in use, set PROMETHEUS_PORT or GRAFANA_PORT"
