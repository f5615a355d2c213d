model: network.yaml
overrides:
  - {match: winograd, algorithm: direct}
