#include "workloads/import/load.hpp"

#include "support/files.hpp"
#include "workloads/import/scalesim_topology.hpp"
#include "workloads/import/tflite_model.hpp"
#include "workloads/import/yaml_workload.hpp"

namespace tilesim {

Graph load_workload(const std::string& name_or_path, const Format* format) {
  if (has_extension(name_or_path, ".csv")) {
    return read_scalesim_topology(name_or_path, format != nullptr ? *format : formats::int8);
  }
  if (format != nullptr) {
    throw InputError({"--format"},
                     "it is for SCALE-Sim's topologies; other workloads say their formats themselves");
  }
  if (has_extension(name_or_path, ".tflite")) return read_tflite_model(name_or_path);
  return read_workload(load_document(PresetKind::workload, name_or_path));
}

}  // namespace tilesim
