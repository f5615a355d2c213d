version: 1
extends: gc200
description: Graphcore Bow, a GC200 with a faster clock.

clock_mhz: 1850                  # tessellate-ipu
