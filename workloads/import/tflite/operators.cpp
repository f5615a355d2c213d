#include "workloads/import/tflite/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/arithmetic.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

class OperatorReader {
 public:
  OperatorReader(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors, Graph& graph)
      : source_(source), name_(name), tensors_(tensors), graph_(graph), inputs_(list_of(source.inputs())) {
    const std::vector<int32_t> outputs = list_of(source.outputs());
    if (outputs.size() != 1) tensors.fail(fmt::format("a {} has {} outputs", name, outputs.size()));
    output_ = outputs.front();
    result_ = tensors.describe(output_);
  }

  void conv() {
    const auto& options = options_as<tflite::Conv>();
    ConvAttributes conv = sliding_conv(options);
    read_operands(0, {0, 3, 1, 2}, 0, 2);
    const Shape& x = graph_.type_of(operands_[0]).shape;
    conv.groups = std::max<int64_t>(x.empty() ? 1 : x.back() / graph_.type_of(operands_[1]).shape[1], 1);
    finish(conv);
  }

  void depthwise_conv() {
    ConvAttributes conv = sliding_conv(options_as<tflite::DepthwiseConv>());
    read_operands(0, {3, 0, 1, 2}, 3, 2);
    const Shape& x = graph_.type_of(operands_[0]).shape;
    conv.groups = x.empty() ? 1 : x.back();
    finish(conv);
  }

  /// TFLite is given the result's size, and takes the padding from the corresponding forward convolution.
  void transpose_conv() {
    const auto& options = options_as<tflite::TransposeConv>();
    read_activation(options.activation());
    read_operands(2, {3, 0, 1, 2}, 0, 3);
    const Shape& x = graph_.type_of(operands_[0]).shape;
    const Shape wanted = integers(0, "the result's shape");
    if (x.size() != 4 || wanted.size() != 4) fail("the input and the result must have 4 axes");
    ConvAttributes conv{.transposed = true, .window = windows_of(options), .channels_last = true};
    for (const size_t axis : {0, 1}) {
      WindowAttributes& window = conv.window.at(axis);
      const int64_t size = count(wanted[1 + axis]);
      const int64_t kernel = graph_.type_of(operands_[1]).shape[2 + axis];
      const int64_t inputs = is_same(options.padding()) ? ceil_div(size, window.stride)
                                                        : (size + window.stride - kernel) / window.stride;
      window.padding_before = std::max<int64_t>((inputs - 1) * window.stride + kernel - size, 0) / 2;
      const int64_t excess = (x[1 + axis] - 1) * window.stride + kernel - window.padding_before - size;
      (excess >= 0 ? window.padding_after : window.output_padding) = std::abs(excess);
    }
    finish(conv);
  }

  void fully_connected() {
    const auto& options = options_as<tflite::FullyConnected>();
    if (options.weights_format() != 0) fail("shuffled weights are not supported");
    read_activation(options.activation());
    read_operands(0, {1, 0}, 0, 2);
    finish(MatmulAttributes{.flattens = !options.keeps_axes()});
  }

  void arithmetic() {
    const bool multiplies = name_ == "MUL";
    if (source_.options() != nullptr) {
      read_activation(multiplies ? options_as<tflite::Mul>().activation()
                                 : options_as<tflite::Add>().activation());
    }
    use_inputs(2);
    finish(meaning_of(multiplies ? "mul" : "add"));
  }

  void pool() {
    const auto& options = options_as<tflite::Pool>();
    read_activation(options.activation());
    use_inputs(1);
    finish(PoolAttributes{name_ == "AVERAGE_POOL_2D",
                          {count(options.kernel_rows()), count(options.kernel_columns())},
                          is_same(options.padding()),
                          windows_of(options),
                          true});
  }

  void mean() {
    use_inputs(1);
    std::set<size_t> axes;
    for (const int64_t axis : integers(1, "the axes")) axes.insert(axis_of_input(axis));
    finish(reduction_over("mean", {axes.begin(), axes.end()},
                          source_.options() == nullptr || !options_as<tflite::Reducer>().keeps_axes()));
  }

  void pad() {
    use_inputs(1);
    const Shape amounts = integers(1, "the padding");
    PadAttributes pad;
    for (size_t i = 0; i + 1 < amounts.size(); i += 2) {
      pad.before.push_back(amounts[i]);
      pad.after.push_back(amounts[i + 1]);
    }
    if (has_input(2)) {
      const Value fill = tensors_.constant(input(2), "the value to pad with");
      pad.value = real_values(fill, fill.data.read()).front();
    }
    finish(pad);
  }

  void concatenation() {
    const auto& options = options_as<tflite::Concatenation>();
    if (options.activation() != 0) fail("TFLite has no kernel for a fused activation here");
    use_inputs(std::max<size_t>(inputs_.size(), 1));
    finish(ConcatAttributes{axis_of_input(options.axis())});
  }

  void reshape() {
    use_inputs(1);
    // A scalar's shape is an empty tensor, or [0] in older files.
    const bool is_given = name_ == "RESHAPE" && has_input(1) && !result_.type.shape.empty();
    Shape shape = is_given ? integers(1, "the new shape") : result_.type.shape;
    const auto open = std::find(shape.begin(), shape.end(), -1);
    if (open != shape.end()) *open = 1;
    if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 1; })) {
      fail("the new shape has a size below 1");
    }
    if (open != shape.end()) *open = graph_.type_of(operands_.front()).elements() / checked_product(shape);
    finish(ReshapeAttributes{shape});
  }

  void softmax() {
    use_inputs(1);
    const size_t rank = graph_.type_of(operands_.front()).shape.size();
    Meaning meaning = reduction_over("softmax", rank > 0 ? std::vector{rank - 1} : std::vector<size_t>());
    meaning.set_parameter("beta", options_as<tflite::Softmax>().beta());
    finish(meaning);
  }

  void requantize() {
    if (name_ == "DEQUANTIZE" && tensors_.is_constant(input(0))) {
      return tensors_.fold(output_, dequantized(tensors_.describe(input(0))));
    }
    const Names activations{"NONE", "RELU", "RELU_N1_TO_1", "RELU6"};
    if (const auto found = std::find(activations.begin(), activations.end(), name_);
        found != activations.end()) {
      read_activation(found - activations.begin());
    }
    use_inputs(1);
    finish(clamp_.clamps() ? clamp_to(clamp_) : meaning_of(result_.quantization ? "quantize" : "dequantize"));
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    tensors_.fail(fmt::format("{} '{}': {}", name_, result_.name, cause));
  }

  template <class Options>
  const Options& options_as() const {
    if (source_.options() == nullptr ||
        source_.options_type() != tflite::OptionsTraits<Options>::enum_value) {
      fail("its options are missing");
    }
    return *static_cast<const Options*>(source_.options());
  }

  bool has_input(size_t position) const { return position < inputs_.size() && inputs_[position] >= 0; }

  int32_t input(size_t position) const {
    if (!has_input(position)) fail(fmt::format("its input {} is missing", position));
    return inputs_[position];
  }

  void use_inputs(size_t count) {
    for (size_t position = 0; position < count; ++position) {
      operands_.push_back(tensors_.use(input(position)));
    }
  }

  Shape integers(size_t position, std::string_view what) const {
    return tensors_.integers(input(position), what);
  }

  size_t axis_of_input(int64_t axis) const {
    const int64_t rank = std::ssize(graph_.type_of(operands_.front()).shape);
    if (axis < -rank || axis >= rank) fail(fmt::format("the input has no axis {}", axis));
    return (axis + rank) % rank;
  }

  int64_t count(int64_t number) const {
    if (number < 1 || number > largest_window_attribute) {
      fail(fmt::format("a stride, a dilation or a size is {}", number));
    }
    return number;
  }

  bool is_same(int64_t padding) const {
    if (padding != 0 && padding != 1) fail(fmt::format("the padding has the unknown code {}", padding));
    return padding == 0;
  }

  void read_activation(int64_t code) {
    constexpr std::array ranges{ClampRange(), ClampRange{.lowest = 0}, ClampRange{-1, 1}, ClampRange{0, 6}};
    if (code < 0 || code >= std::ssize(ranges)) {
      fail(fmt::format("the fused activation {} is not supported; RELU, RELU_N1_TO_1 and RELU6 are", code));
    }
    clamp_ = ranges.at(code);
  }

  template <class Options>
  std::array<WindowAttributes, 2> windows_of(const Options& options) const {
    return {WindowAttributes{count(options.row_stride())}, WindowAttributes{count(options.column_stride())}};
  }

  template <class Options>
  ConvAttributes sliding_conv(const Options& options) {
    read_activation(options.activation());
    ConvAttributes conv{
        .same_padding = is_same(options.padding()), .window = windows_of(options), .channels_last = true};
    conv.window[0].dilation = count(options.row_dilation());
    conv.window[1].dilation = count(options.column_dilation());
    return conv;
  }

  /// The weights are input 1. `order` permutes their axes from the file's layout to the graph's. In the file,
  /// the output channels are along `output_axis`.
  void read_operands(size_t x_position, const std::vector<size_t>& order, size_t output_axis,
                     size_t bias_position) {
    operands_.push_back(tensors_.use(input(x_position)));
    Value weights = tensors_.constant(input(1), "the weights");
    if (weights.type.shape.size() != order.size()) {
      fail(fmt::format("the weights must have {} axes, and {}", order.size(), describe(weights)));
    }
    if (weights.quantization && graph_.type_of(operands_[0]).format->is_float()) {
      add_once(
          graph_.warnings,
          "int8 weights of float operators are widened to float32. TFLite also quantizes those operators' "
          "inputs as it runs, so its results differ");
      weights = dequantized(std::move(weights));
    }
    weights.data = transposed(weights.data.read(), order);
    weights.type = weights.data.hold().type;
    if (weights.quantization && weights.quantization->scales.size() > 1) {
      if (weights.quantization->axis != output_axis) {
        fail("the weights' scales must be along their output channels");
      }
      weights.quantization->axis = std::find(order.begin(), order.end(), output_axis) - order.begin();
    }
    operands_.push_back(graph_.add_unique(std::move(weights)));
    if (has_input(bias_position)) read_bias(input(bias_position));
  }

  /// The bias is added to the accumulators, so it takes their scales, whatever the file says.
  void read_bias(int32_t index) {
    Value bias = tensors_.constant(index, "the bias");
    bias.type.shape = {bias.type.elements()};
    bias.data = Tensor{bias.type, bias.data.read().bytes};
    const std::optional<Quantization>& x = graph_.values[operands_[0]].quantization;
    const std::optional<Quantization>& weights = graph_.values[operands_[1]].quantization;
    if (x && weights) {
      bias.quantization = Quantization{weights->scales};
      for (float& scale : bias.quantization->scales) scale *= x->scale();
    }
    operands_.push_back(graph_.add_unique(std::move(bias)));
  }

  void finish(const Attributes& attributes) { finish(meaning_of(attributes)); }

  void finish(Meaning meaning) {
    result_.name = graph_.unused_name(result_.name);
    if (result_.quantization && result_.quantization->scales.size() > 1) {
      fail("its result has a scale for each channel");
    }
    meaning.epilogue = {.quantization = result_.quantization, .clamp = clamp_};
    const Value& computed =
        graph_.values[append(graph_, {result_.name, result_.location, std::move(meaning), operands_})];
    if (!tensors_.may_have(output_, computed.type)) {
      fail(fmt::format("it gives {}, and the file says {}", to_string(computed.type),
                       to_string(result_.type)));
    }
    tensors_.define(output_, graph_.values.size() - 1);
  }

  const tflite::Operator& source_;
  std::string_view name_;
  TfliteTensors& tensors_;
  Graph& graph_;
  std::vector<int32_t> inputs_;
  int32_t output_ = 0;
  Value result_;
  std::vector<ValueId> operands_;
  ClampRange clamp_;
};

struct Builtin {
  std::string_view op;
  void (OperatorReader::*read)();
};

const std::map<std::string_view, Builtin>& readers() {
  using Reader = OperatorReader;
  static const std::map<std::string_view, Builtin> by_name{
      {"CONV_2D", {"conv", &Reader::conv}},
      {"DEPTHWISE_CONV_2D", {"conv", &Reader::depthwise_conv}},
      {"TRANSPOSE_CONV", {"conv_transpose", &Reader::transpose_conv}},
      {"FULLY_CONNECTED", {"matmul", &Reader::fully_connected}},
      {"ADD", {"add", &Reader::arithmetic}},
      {"MUL", {"mul", &Reader::arithmetic}},
      {"AVERAGE_POOL_2D", {"average_pool", &Reader::pool}},
      {"MAX_POOL_2D", {"max_pool", &Reader::pool}},
      {"MEAN", {"mean", &Reader::mean}},
      {"PAD", {"pad", &Reader::pad}},
      {"PADV2", {"pad", &Reader::pad}},
      {"CONCATENATION", {"concat", &Reader::concatenation}},
      {"RESHAPE", {"reshape", &Reader::reshape}},
      {"SQUEEZE", {"reshape", &Reader::reshape}},
      {"EXPAND_DIMS", {"reshape", &Reader::reshape}},
      {"SOFTMAX", {"softmax", &Reader::softmax}},
      {"QUANTIZE", {"quantize", &Reader::requantize}},
      {"DEQUANTIZE", {"dequantize", &Reader::requantize}},
      {"RELU", {"relu", &Reader::requantize}},
      {"RELU_N1_TO_1", {"clip", &Reader::requantize}},
      {"RELU6", {"clip", &Reader::requantize}}};
  return by_name;
}

}  // namespace

bool is_supported_tflite_operator(std::string_view name) { return readers().contains(name); }

Names tflite_operators_for(std::string_view op) {
  Names names;
  for (const auto& [name, builtin] : readers()) {
    if (builtin.op == op) names.emplace_back(name);
  }
  return names;
}

void read_tflite_operator(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors,
                          Graph& graph) {
  OperatorReader reader(source, name, tensors, graph);
  (reader.*readers().at(name).read)();
}

}  // namespace tilesim
