#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "models/arch/keys.hpp"
#include "sim/report/json.hpp"
#include "sim/report/report.hpp"
#include "support/dispatch.hpp"

namespace tilesim {
namespace {

Json mac_json(const MacUnit& mac) {
  if (!mac.preset.empty()) return mac.preset;
  Json records = Json::array();
  for (const MacRecord& record : mac.records) {
    Json& fields = records.emplace_back();
    for (const auto& [key, text] : fields_of(record)) {
      const std::optional<int64_t> number = parse_integer(text);
      fields[key] = number ? Json(*number) : (text == "true" ? Json(true) : Json(text));
    }
  }
  return records;
}

Json format_json(const Format& format) {
  if (const Scaling& scaling = format.scaling; format.is_scaled()) {
    return {{"element", scaling.element->name},
            {"block", {scaling.block.rows, scaling.block.length}},
            {"scale", scale_name(scaling)},
            {"scale_rounding", name_of(scaling.scale_rounding)},
            {"tensor_scale", scaling.has_tensor_scale}};
  }
  return {{"exponent_bits", format.exponent_bits()},
          {"fraction_bits", format.fraction_bits},
          {"bias", format.bias},
          {"nonfinite", name_of(format.specials)},
          {"subnormals", format.has_subnormals}};
}

Json value_json(const Key::Field& field) {
  return dispatch(
      field, [](const int64_t* number) { return Json(*number); },
      [](const double* number) { return Json(*number); }, [](const bool* flag) { return Json(*flag); },
      [](const Format** format) { return Json((*format)->name); },
      [](const MacUnit* mac) { return mac_json(*mac); },
      [](const Choice& choice) { return Json(choice.options[*choice.index]); },
      [](const OneOf<std::vector<int64_t>, std::vector<Router>> auto* list) { return Json(*list); },
      [](const Choices& choices) { return Json(*choices.chosen); },
      [](const std::vector<const Format*>* formats) {
        Json names = Json::array();
        for (const Format* format : *formats) names.push_back(format->name);
        return names;
      });
}

}  // namespace

Json architecture_json(Architecture arch) {
  Json json{{"version", 1}, {"name", arch.name}};
  if (!arch.description.empty()) json["description"] = arch.description;
  for (const Format* format : defined_formats()) {
    json["formats"][std::string(format->name)] = format_json(*format);
  }
  for (const Key& key : keys_of(arch)) {
    Json* node = &json;
    for (const std::string_view part : split(key.path, '.')) node = &(*node)[std::string(part)];
    *node = value_json(key.field);
  }
  return json;
}

std::string to_json(const Architecture& arch) { return dumped(architecture_json(arch)); }

}  // namespace tilesim
