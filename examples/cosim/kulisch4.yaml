version: 1
unit: dot
sources: [kulisch4.sv]
top: kulisch4
ports: {clock: clock, a: activations, b: weights, result: total}
constants: {enable: 1}
latency: 2

# These keys say what the unit should compute.
depth: 4
format: float8_e4m3fn
partials: float32
mac: {terms: 4, alignment_bits: exact, fraction_bits: 23, rounding: nearest_even}
