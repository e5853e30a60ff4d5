# Scrapes a cell on three machines, each with CELLWARD_METRICS=0.0.0.0:4900.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: cellward
    static_configs:
      - targets: ["a.one.example:4900", "b.one.example:4900", "c.one.example:4900"]
        labels: {cell: one}
