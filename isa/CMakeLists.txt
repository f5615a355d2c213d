tilesim_library(tilesim_isa
  SOURCES accesses.cpp array_registers.cpp array_steps.cpp execute.cpp execute_convolve.cpp execute_matrix.cpp
          execute_transform.cpp execute_vector.cpp functions.cpp matrix_definition.cpp movement.cpp
          overlap.cpp program.cpp strided.cpp text_reader.cpp text_writer.cpp verifier.cpp
  USES tilesim_numerics)
