#include "sim/eval/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/io/npz.hpp"
#include "support/arithmetic.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/huggingface/model.hpp"

namespace tilesim {
namespace {

ValueId sample_input(const Graph& graph) {
  std::optional<ValueId> first;
  for (const ValueId id : graph.boundary_values()) {
    const Value& value = graph.values[id];
    if (value.role != Role::input) continue;
    if (!first && value.type.shape.size() > 1) {
      first = id;
    } else if (!value.data && value.distribution.is_random()) {
      throw InputError(
          value.location,
          fmt::format(
              "the samples go to one input with a batch, so give '{0}' its values with --input {0}=FILE.npy",
              value.name));
    }
  }
  if (!first) throw InputError(fmt::format("'{}' has no input with a batch as its first axis", graph.name));
  return *first;
}

int64_t class_count(const Value& output, int64_t batch) {
  const Shape& shape = output.type.shape;
  const int64_t classes = output.type.elements() / batch;
  const bool has_batch = batch == 1 || (!shape.empty() && shape.front() == batch);
  if (has_batch && classes > 1 &&
      std::count(shape.begin() + (batch > 1 ? 1 : 0), shape.end(), classes) == 1) {
    return classes;
  }
  throw InputError(output.location, fmt::format("the first output must have a score for each class, in one "
                                                "row for each of the {} samples of a batch, and {}",
                                                batch, describe(output)));
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

Tensor read_tokens(const std::filesystem::path& file, const Graph& model, std::optional<int64_t> length) {
  Tensor tokens = std::move(read_npz(file, {"tokens"}).at("tokens"));
  if (tokens.type.shape.size() == 1) tokens.type.shape.insert(tokens.type.shape.begin(), 1);
  check_token_ids(tokens, model.decoder->config().vocabulary, {file.string()});
  const int64_t given = tokens.type.shape[1];
  const Shape shape{tokens.type.shape[0], length.value_or(given)};
  if (shape[1] < 2 || shape[1] > given) {
    throw InputError(
        {file.string()},
        fmt::format("the run takes {} tokens of each sequence, and needs at least 2; tokens has {}", shape[1],
                    given));
  }
  return gathered(tokens, shape, offsets_of(shape, {given, 1}));
}

Samples::Samples(const std::filesystem::path& file, const Graph& graph)
    : where_{file.string()}, input_(sample_input(graph)), are_text_(graph.decoder != nullptr) {
  const Value& input = graph.values[input_];
  if (input.type.elements() == 0) {
    throw InputError(input.location, describe(input) + ", and so has no room for a sample");
  }
  batch_ = input.type.shape.front();
  are_text_ ? read_text(graph) : read_classified(graph);
}

void Samples::read_text(const Graph& graph) {
  const int64_t length = graph.type_of(input_).shape[1];
  classes_ = graph.decoder->config().vocabulary;
  x_ = read_tokens(where_.file, graph, length);
  for (int64_t index = 0; const int64_t token : integers_of(x_)) {
    if (index++ % length > 0) labels_.push_back(token);
  }
}

void Samples::read_classified(const Graph& graph) {
  const Value& input = graph.values[input_];
  classes_ = class_count(graph.values[graph.outputs.front()], batch_);
  std::map<std::string, Tensor> arrays = read_npz(where_.file, {"x", "labels"});
  x_ = std::move(arrays.at("x"));
  const Shape& given = x_.type.shape;
  const Shape one(input.type.shape.begin() + 1, input.type.shape.end());
  if (given.empty() || without_ones({given.begin() + 1, given.end()}) != without_ones(one)) {
    throw InputError(
        where_,
        fmt::format("x has shape {}; expected a first axis of samples, each of shape {} as '{}' takes them",
                    to_string(given), to_string(one), input.name));
  }
  if (given.front() == 0) throw InputError(where_, "x has no samples");
  if (const int64_t count = count_nonfinite(x_); count > 0) {
    throw InputError(where_, fmt::format("{} values of x are not finite", count));
  }
  read_labels(arrays.at("labels"));
}

void Samples::read_labels(const Tensor& labels) {
  const Shape wanted{x_.type.shape.front()};
  if (without_ones(labels.type.shape) != without_ones(wanted)) {
    throw InputError(where_,
                     fmt::format("labels has shape {}; expected {}, the number of each sample's class",
                                 to_string(labels.type.shape), to_string(wanted)));
  }
  for (const double label : values_of(labels)) {
    if (!(label >= 0 && label < real(classes_)) || label != std::floor(label)) {
      throw InputError(where_, fmt::format("labels[{}] is {}, and the model has the classes 0 to {}",
                                           labels_.size(), label, classes_ - 1));
    }
    labels_.push_back(static_cast<int64_t>(label));
  }
}

std::vector<int64_t> Samples::indices() const { return offsets_of({count()}, {1}); }

void Samples::bind(std::span<const int64_t> samples, Graph& graph) const {
  Value& input = graph.values[input_];
  const int64_t sample_bytes = std::ssize(x_.bytes) / count();
  Tensor given{{x_.type.format, input.type.shape}};
  for (int64_t index = 0; index < batch_; ++index) {
    const auto first = x_.bytes.begin() + samples[std::min(index, std::ssize(samples) - 1)] * sample_bytes;
    given.bytes.insert(given.bytes.end(), first, first + sample_bytes);
  }
  if (!input.quantization || given.type.format == input.type.format) {
    Names overflows;
    set_data(input, std::move(given), where_, overflows);
    if (!overflows.empty()) {
      throw InputError(where_,
                       fmt::format("in the batch of sample {}, {}", samples.front(), overflows.front()));
    }
    return;
  }
  // Integers of a type other than the input's are real values too, like an image's pixels, and not codes.
  input.data = from_real_values(input, values_of(given));
  input.unconverted = std::move(given);
}

}  // namespace tilesim
