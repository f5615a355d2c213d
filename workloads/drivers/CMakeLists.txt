tilesim_library(tilesim_drivers
  SOURCES allocator.cpp cast_driver.cpp compiler.cpp graph_planner.cpp operator_plan.cpp placement.cpp redistribute.cpp
          matrix/contraction.cpp matrix/driver.cpp matrix/estimate.cpp matrix/geometry.cpp matrix/job.cpp
          matrix/lowering.cpp matrix/operand_feed.cpp matrix/search.cpp matrix/tiling.cpp matrix/windows.cpp
  USES tilesim_graph tilesim_arch)
