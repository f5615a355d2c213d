#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/plan_choice.hpp"

namespace tilesim {

PlanChoice read_plan(const Yaml& plan);

}  // namespace tilesim
