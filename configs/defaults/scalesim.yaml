# What one of SCALE-Sim's .cfg files does not say.
extends: systolic
clock_mhz: 1000
