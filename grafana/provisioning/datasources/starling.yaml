apiVersion: 1
datasources:
  - name: Starling
    uid: starling # the dashboards name it
    type: prometheus
    access: proxy
    url: $STARLING_PROMETHEUS
    jsonData:
      timeInterval: 1s # the scrape interval
