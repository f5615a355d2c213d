// Says how each kind of workload file spells the rows of the operator table.
#pragma once

#include "support/text.hpp"

namespace tilesim {

struct Spellings {
  Names yaml;
  Names onnx;
  Names tflite;
};

Spellings spellings_of(std::string_view op);
/// Returns what the importers read without a row of its own: it becomes other operators, or a constant.
Spellings spellings_without_a_row();

}  // namespace tilesim
