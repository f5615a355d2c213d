tilesim_library(tilesim_drivers
  SOURCES allocator.cpp cast_driver.cpp code_builder.cpp compiler.cpp dram_planner.cpp graph_planner.cpp
          offers.cpp operator_plan.cpp partition.cpp placement.cpp planner.cpp redistribute.cpp
          tile_program.cpp array/blocking.cpp array/finishing.cpp array/products.cpp array/winograd.cpp
          hbc/driver.cpp hbc/formulas.cpp hbc/prefix_sum.cpp hbc/table_lookup.cpp host/formulas.cpp
          host/reductions.cpp host/softmax.cpp host/vector_operators.cpp host/view.cpp matrix/contraction.cpp
          matrix/driver.cpp matrix/estimate.cpp matrix/fetch_estimate.cpp matrix/geometry.cpp matrix/job.cpp
          matrix/lowering.cpp matrix/operand_feed.cpp matrix/search.cpp matrix/tiling.cpp
          matrix/transposition.cpp matrix/windows.cpp winograd/driver.cpp winograd/lowering.cpp
          winograd/patch_stage.cpp winograd/patterns.cpp winograd/transforms.cpp
  USES tilesim_graph tilesim_arch)
