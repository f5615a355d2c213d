# Runs the bench in Verilator, against an installed tilesim:
#
#   PKG_CONFIG_PATH=WHERE_TILESIM_IS_INSTALLED/lib/pkgconfig make
RTL ?= ../cosim/kulisch4.sv
BUILD ?= build

.PHONY: run
run:
	verilator --binary -j 0 --Mdir $(BUILD) --top-module bench \
	  "$$(pkg-config --variable=dpi_package tilesim)" dot_scoreboard.sv bench.sv $(RTL) \
	  -LDFLAGS "$$(pkg-config --libs tilesim) -Wl,-rpath,$$(pkg-config --variable=libdir tilesim)"
	$(BUILD)/Vbench
