#include "workloads/import/onnx/proto/tensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/scaled/definition.hpp"
#include "support/arithmetic.hpp"
#include "support/file_range.hpp"
#include "support/input_files.hpp"
#include "workloads/import/onnx/folding.hpp"

namespace tilesim {
namespace {

/// Items are packed one after another, from the low bits of each byte up.
uint64_t item_at(std::string_view bytes, int64_t index, int item_bits) {
  const int64_t first_bit = index * item_bits;
  uint64_t word = 0;
  std::memcpy(&word, &bytes[first_bit / 8], ceil_div(first_bit % 8 + item_bits, 8));
  return word >> (first_bit % 8);
}

class TensorReader {
 public:
  TensorReader(const onnx::TensorProto& source, const std::filesystem::path& model)
      : source_(source), model_(model), stored_(describe_tensor(source, model)) {}

  StoredTensor read() && {
    if (stored_.type.format == nullptr) return std::move(stored_);
    stored_.absence = absence();
    if (stored_.absence.empty()) stored_.values = values();
    return std::move(stored_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError({model_.string()}, fmt::format("the tensor '{}': {}", source_.name(), cause));
  }

  bool is_external() const { return source_.data_location() == onnx::TensorProto::EXTERNAL; }
  int64_t elements() const { return element_count(stored_.shape); }
  bool needs_unpacking(int item_bits) const {
    return stored_.type.is_widened() || item_bits != 8 * stored_.type.format->bytes();
  }

  /// Says why the values are missing, if they are. Tools that need only shapes omit or clear a model's data.
  std::string absence() const {
    if (std::error_code error;
        is_external() && !std::filesystem::exists(locate_input(external_path()), error)) {
      return fmt::format("'{}' is in {}, which cannot be read", source_.name(), external_path().string());
    }
    const bool has_data = is_external() || !source_.raw_data().empty() || source_.float_data_size() > 0 ||
                          source_.double_data_size() > 0 || source_.int64_data_size() > 0 ||
                          source_.uint64_data_size() > 0 || source_.int32_data_size() > 0;
    return has_data || elements() == 0 ? "" : fmt::format("'{}' has no data", source_.name());
  }

  TensorData values() const {
    const int bits = stored_.type.bits;
    if (is_external()) return external_values();
    if (!source_.raw_data().empty()) return from_items(source_.raw_data(), bits);
    if (source_.float_data_size() > 0) return from_list(source_.float_data());
    if (source_.double_data_size() > 0) return from_list(source_.double_data());
    if (source_.int64_data_size() > 0) return from_list(source_.int64_data());
    if (source_.uint64_data_size() > 0) return from_list(source_.uint64_data());
    if (bits > 4) return from_list(source_.int32_data());
    // Each entry holds one byte, which packs several elements.
    return from_items(std::string(source_.int32_data().begin(), source_.int32_data().end()), bits);
  }

  /// Floats of fewer than 32 bits are listed by their codes.
  template <class Number>
  Tensor from_list(const google::protobuf::RepeatedField<Number>& numbers) const {
    constexpr int item_bits = 8 * sizeof(Number);
    if (numbers.empty()) return from_items({}, item_bits);
    const int bits = stored_.type.bits;
    const bool lists_values = stored_.type.is_float() && bits >= 32;
    if (std::is_floating_point_v<Number> != lists_values || item_bits < bits ||
        (lists_values && item_bits != bits)) {
      fail(fmt::format("its values are in a field that is not for {}", stored_.type.name));
    }
    return from_items({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)},
                      item_bits);
  }

  /// Each item has an element in its low bits.
  Tensor from_items(std::string_view bytes, int item_bits) const {
    const OnnxType& type = stored_.type;
    if (const int64_t expected = ceil_div(elements() * item_bits, 8); std::ssize(bytes) != expected) {
      fail(fmt::format("it has shape {}, and {} bytes of data where {} belong", to_string(stored_.shape),
                       bytes.size(), expected));
    }
    const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
    if (!needs_unpacking(item_bits)) {
      return {{type.format, stored_.shape}, {first, first + bytes.size()}};
    }
    Tensor tensor = zero_tensor({type.format, stored_.shape});
    for (int64_t i = 0, count = elements(); i < count; ++i) {
      store_code(*type.format, code_of(item_at(bytes, i, item_bits)),
                 &tensor.bytes[i * type.format->bytes()]);
    }
    return tensor;
  }

  uint64_t code_of(uint64_t item) const try {
    const OnnxType& type = stored_.type;
    if (!type.is_float()) {
      return wrapped(type, static_cast<int64_t>(type.kind == OnnxType::Kind::boolean ? item & 0xff : item));
    }
    const uint64_t code = item & (~uint64_t{0} >> (64 - type.bits));
    if (type.kind == OnnxType::Kind::floating) return code;
    return encode(*type.format, decode_scale(formats::float32, formats::e8m0, code));
  } catch (const UndefinedResult& error) {
    fail(error.what());
  }

  std::string external_entry(std::string_view key) const {
    for (const onnx::StringStringEntryProto& entry : source_.external_data()) {
      if (entry.key() == key) return entry.value();
    }
    return "";
  }

  int64_t external_number(std::string_view key, int64_t otherwise) const {
    const std::string text = external_entry(key);
    const int64_t number = text.empty() ? otherwise : parse_integer(text).value_or(-1);
    if (number < 0) fail(fmt::format("the {} of its external data is '{}'", key, text));
    return number;
  }

  std::filesystem::path external_path() const {
    const std::filesystem::path name = std::filesystem::path(external_entry("location")).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..") {
      fail(fmt::format("its external data must lie in the model's folder, and not at '{}'", name.string()));
    }
    return model_.parent_path() / name;
  }

  FileRange external_range() const {
    const FileRange file(external_path());
    const int64_t offset = external_number("offset", 0);
    const int64_t length = external_number("length", ceil_div(elements() * stored_.type.bits, 8));
    if (length > std::max<int64_t>(file.size_bytes() - offset, 0)) {
      fail(fmt::format("its data reaches past the end of {}", external_path().string()));
    }
    return file.part(offset, length);
  }

  /// A large tensor stays in its file, unless it must be unpacked, which may show up a fault.
  TensorData external_values() const {
    constexpr int64_t most_held_bytes = 1 << 14;
    const FileRange range = external_range();
    const TensorType type{stored_.type.format, stored_.shape};
    if (!needs_unpacking(stored_.type.bits) && range.size_bytes() == type.bytes() &&
        type.bytes() > most_held_bytes) {
      return TensorData([type, range] { return Tensor{type, range.read()}; });
    }
    const std::vector<std::byte> bytes = range.read();
    return from_items({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, stored_.type.bits);
  }

  const onnx::TensorProto& source_;
  const std::filesystem::path& model_;
  StoredTensor stored_;
};

}  // namespace

StoredTensor describe_tensor(const onnx::TensorProto& source, const std::filesystem::path& model) {
  StoredTensor stored{onnx_type(source.data_type()), {source.dims().begin(), source.dims().end()}};
  const std::string what = fmt::format("the tensor '{}'", source.name());
  if (std::any_of(stored.shape.begin(), stored.shape.end(), [](int64_t size) { return size < 0; })) {
    throw InputError({model.string()}, fmt::format("{} has shape {}", what, to_string(stored.shape)));
  }
  check_shape_limits(stored.shape, what, {model.string()});
  return stored;
}

StoredTensor load_tensor(const onnx::TensorProto& source, const std::filesystem::path& model) {
  return TensorReader(source, model).read();
}

}  // namespace tilesim
