apiVersion: 1
providers:
  - name: Starling
    type: file
    options:
      path: $STARLING_DASHBOARDS
