name: latency-report
description: Summarise and chart request latency by endpoint, from a CSV export of the access log.
inputs:
  file: {default: requests.csv}
  budget_ms: {default: 500}
steps:
  - id: requests
    tool: table_read
    args: {path: "${inputs.file}"}
  - id: stats
    tool: table_summary
    args: {table: "${requests.table}", column: ms, by: endpoint}
  - id: figure
    tool: chart
    args: {type: bar, table: "${stats.table}", x: endpoint, y: median}
report: |
  # Latency by endpoint
  ${count(stats.table, (.median ?? 0) > inputs.budget_ms)} of ${stats.rows} endpoints have a median over ${inputs.budget_ms} ms.
  ${stats.table}
  ${figure.image}
