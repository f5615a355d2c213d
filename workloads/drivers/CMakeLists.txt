tilesim_library(tilesim_drivers
  SOURCES allocator.cpp cast_driver.cpp code_builder.cpp compiler.cpp dram_planner.cpp graph_planner.cpp
          offers.cpp operator_plan.cpp partition.cpp placement.cpp planner.cpp redistribute.cpp streaming.cpp
          tile_program.cpp array/blocking.cpp array/finishing.cpp array/products.cpp array/winograd.cpp
          hbc/driver.cpp hbc/formulas.cpp hbc/prefix_sum.cpp hbc/table_lookup.cpp host/vector_operators.cpp
          host/writer.cpp matrix/contraction.cpp matrix/driver.cpp matrix/estimate.cpp
          matrix/fetch_estimate.cpp matrix/geometry.cpp matrix/job.cpp matrix/lowering.cpp
          matrix/operand_feed.cpp matrix/search.cpp matrix/tiling.cpp matrix/transposition.cpp
          matrix/windows.cpp shares/block_cast.cpp shares/boxes.cpp shares/driver.cpp shares/elementwise.cpp
          shares/folding.cpp shares/method.cpp shares/moving.cpp shares/pool.cpp vector/elementwise.cpp
          vector/formulas.cpp vector/gather.cpp vector/pool.cpp vector/reductions.cpp vector/softmax.cpp
          vector/view.cpp vector/writer.cpp winograd/driver.cpp winograd/lowering.cpp winograd/patch_stage.cpp
          winograd/patterns.cpp winograd/transforms.cpp
  USES tilesim_graph tilesim_arch)
