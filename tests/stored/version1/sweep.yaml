version: 1
arch: architecture.yaml
workloads: [workload.yaml]
vary:
  tiles.count: [1, 2]
