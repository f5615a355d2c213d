version: 1
description: ResNet-50 at batch 4 on chips like c600, by tiles, SRAM, exchange bandwidth and format.

arch: c600
workloads: [resnet50]
set: {batch: 4}
vary:
  tiles.count: [128, 256, 512, 1024, 1472, 2048]
  tiles.sram_kib: [128, 256, 384, 624, 1024]
  exchange.bytes_per_cycle: {from: 2, to: 16, times: 2}
  format: [float16, float8_143]
constraints:
  area_mm2: {max: 858}           # what one exposure of a stepper covers: 26 mm by 33 mm
