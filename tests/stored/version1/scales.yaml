version: 1
model: "workload.yaml"
overrides:
  - {match: "*", format: float8_143}
  - {match: "product", scales: {input: 6, weights: 5}}
  - {match: "y", scales: {input: 4, weights: 6}}
