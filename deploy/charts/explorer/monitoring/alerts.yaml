groups:
  - name: windlass-explorer
    rules:
      - alert: WindlassExplorerDown
        expr: absent(up{job="explorer"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            No pod of the Windlass explorer answers a scrape. While its APIService is unavailable, no namespace can finish its deletion.
            Fix what kubectl describe and logs show of its pods, or uninstall the chart.
