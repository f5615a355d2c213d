// Makes seeded weights for a layer that names only its input.

#include <fmt/format.h>

#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/import/yaml/operators.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

class SeededParameters {
 public:
  SeededParameters(const Yaml& item, const TensorType& input)
      : item_(item), input_(input), gain_(item.find("gain") != nullptr ? item.at("gain").as_real() : 1) {
    if (!(gain_ > 0 && gain_ <= 1e6)) item.at("gain").fail_expecting("a number above 0, and at most 1e6");
    if (input.shape.size() < 2 || !input.format->is_float()) {
      item.fail(fmt::format("seeded weights are for floats with a batch and channels, and the input is {}",
                            to_string(input)));
    }
  }

  std::vector<Value> of_conv() const {
    const int64_t groups =
        item_.find("groups") != nullptr ? item_.at("groups").as_integer(1, most_groups) : 1;
    return of_layer(concatenated({count("filters"), ceil_div(input_.shape[1], groups)},
                                 read_kernel_shape(item_, input_.shape.size() == 3 ? 1 : 2)));
  }

  std::vector<Value> of_dense() const { return of_layer({count("features"), input_.shape.back()}); }

  std::vector<Value> of_batch_norm() const {
    const Shape shape{input_.shape[1]};
    return {uniform("weight", shape, gain_, 0.2 * gain_), uniform("bias", shape, 0, 0.1),
            uniform("running_mean", shape, 0, 0.1), uniform("running_var", shape, 1, 0.2)};
  }

  /// The parameters cover the axes from `axis` on, or only the channels.
  std::vector<Value> of_norm(std::string_view kind) const {
    const int64_t rank = std::ssize(input_.shape);
    const int64_t axis = item_.find("axis") != nullptr ? item_.at("axis").as_integer(-rank, rank - 1) : -1;
    const bool is_per_channel = kind == "instance_norm" || kind == "group_norm";
    const Shape shape = is_per_channel
                            ? Shape{input_.shape[1]}
                            : Shape(input_.shape.begin() + (axis + rank) % rank, input_.shape.end());
    std::vector<Value> values{uniform("weight", shape, 1, 0.2)};
    if (kind != "rms_norm") values.push_back(uniform("bias", shape, 0, 0.1));
    return values;
  }

  std::vector<Value> of_embedding() const {
    const Shape shape{count("entries"), count("features")};
    check_shape_limits(shape, "the table", item_.location);
    return {uniform("weight", shape, 0, 1)};
  }

 private:
  int64_t count(std::string_view key) const { return item_.at(key).as_integer(1, most_tensor_elements); }

  /// The weights have the variance of He initialization, which preserves the mean square through a ReLU.
  std::vector<Value> of_layer(const Shape& shape) const {
    check_shape_limits(shape, "the weights", item_.location);
    const int64_t fan_in = std::max<int64_t>(element_count(shape) / shape[0], 1);
    std::vector<Value> values{uniform("weight", shape, 0, gain_ * std::sqrt(6 / real(fan_in)))};
    if (item_.flag("bias")) values.push_back(uniform("bias", {shape[0]}, 0, 0.1));
    return values;
  }

  Value uniform(std::string_view suffix, const Shape& shape, double centre, double reach) const {
    return {.name = fmt::format("{}.{}", item_.at("name").as_text(), suffix),
            .type = {input_.format, shape},
            .role = Role::constant,
            .location = item_.location,
            .distribution = {Distribution::Kind::uniform, centre - reach, 2 * reach},
            .has_init = true};
  }

  const Yaml& item_;
  const TensorType& input_;
  double gain_;
};

}  // namespace

std::vector<Value> seeded_parameters(const Yaml& item, std::string_view kind, const Graph& graph,
                                     const std::vector<ValueId>& inputs) {
  if (kind != "conv" && kind != "dense" && !kind.ends_with("_norm") && !kind.starts_with("embedding")) {
    return {};
  }
  if (inputs.size() == 1) {
    const TensorType& input = graph.type_of(inputs.front());
    if (kind == "batch_norm") return SeededParameters(item, input).of_batch_norm();
    if (kind.ends_with("_norm")) return SeededParameters(item, input).of_norm(kind);
    if (kind.starts_with("embedding")) {
      const Yaml* dtype = item.find("dtype");
      const TensorType table{
          dtype != nullptr ? &format_named(dtype->as_text(), dtype->location) : &formats::float32, {1, 1}};
      return SeededParameters(item, table).of_embedding();
    }
    if (item.find("filters") != nullptr) return SeededParameters(item, input).of_conv();
    if (item.find("features") != nullptr) return SeededParameters(item, input).of_dense();
  }
  for (const char* key : {"filters", "kernel_shape", "features", "entries", "dtype", "bias", "gain"}) {
    if (const Yaml* entry = item.find(key); entry != nullptr && inputs.size() > 1) {
      entry->fail(fmt::format("{} is for seeded weights, and these are among the inputs", key));
    }
  }
  return {};
}

}  // namespace tilesim
