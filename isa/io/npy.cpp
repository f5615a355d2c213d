#include "isa/io/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "isa/numerics/convert.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Holds an array with its NumPy type. The bytes are row-major and little-endian.
struct Array {
  char kind = 0;  ///< NumPy's kind is f, i, u or b, or V for bytes without a type.
  int64_t item_bytes = 0;
  Shape shape;
  std::vector<std::byte> bytes;
};

const Format* numpy_format(char kind, int64_t item_bytes) {
  using namespace formats;
  for (const Format* format : {&float16, &float32, &float64, &int8, &int16, &int32, &int64}) {
    if (format->bytes() == item_bytes && kind == (format->is_float() ? 'f' : 'i')) return format;
  }
  return nullptr;
}

/// float8_e5m2 is the only type of ml_dtypes that can be recognised from the file's header.
bool is_e5m2(const Array& array) { return array.kind == 'f' && array.item_bytes == 1; }

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& file) : rest_(bytes), where_{file} {}

  Array read() {
    read_header();
    Array array;
    const bool big_endian = read_type(array);
    array.shape = read_shape();
    const int64_t size = element_count(array.shape) * array.item_bytes;
    if (std::ssize(rest_) != size) {
      fail(fmt::format("shape {} needs {} bytes of data, and the file has {}", to_string(array.shape), size,
                       rest_.size()));
    }
    const auto data = std::as_bytes(std::span(rest_));
    array.bytes.assign(data.begin(), data.end());
    if (fortran_order()) transpose_from_fortran(data, array);
    for (auto item = array.bytes.begin(); big_endian && item != array.bytes.end(); item += array.item_bytes) {
      std::reverse(item, item + array.item_bytes);
    }
    return array;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where_, cause); }

  std::string_view take(size_t count) {
    if (rest_.size() < count) fail("the .npy header is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  void read_header() {
    if (!rest_.starts_with(magic)) fail("not a .npy file; numpy.save writes one");
    const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
    if (version < 1 || version > 3) fail(fmt::format(".npy version {} is unknown", version));
    const std::string_view length_bytes = take(version == 1 ? 2 : 4);
    uint32_t length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    header_ = take(length);
    std::replace(header_.begin(), header_.end(), '"', '\'');
  }

  /// Returns the rest of the header, starting at this key's value.
  std::string_view value_of(std::string_view key) const {
    const size_t colon = header_.find(':', header_.find(fmt::format("'{}'", key)));
    if (colon == std::string::npos) fail(fmt::format("the .npy header has no '{}'", key));
    return trimmed(std::string_view(header_).substr(colon + 1));
  }

  std::string_view enclosed(std::string_view key, char open, char close) const {
    const std::string_view text = value_of(key);
    const size_t end = text.find(close, 1);
    if (!text.starts_with(open) || end == std::string_view::npos) {
      fail(fmt::format("cannot read the .npy header's '{}'", key));
    }
    return text.substr(1, end - 1);
  }

  /// Returns whether the items are big-endian.
  bool read_type(Array& array) const {
    const std::string_view type = enclosed("descr", '\'', '\'');
    if (type.size() == 3 && std::string_view("<>|=").find(type[0]) != std::string_view::npos) {
      array.kind = type[1];
      array.item_bytes = type[2] - '0';
      const bool is_like_integers =
          array.kind == 'u' || array.kind == 'V' || (array.kind == 'b' && array.item_bytes == 1);
      if (is_e5m2(array) || numpy_format(is_like_integers ? 'i' : array.kind, array.item_bytes) != nullptr) {
        return type[0] == '>';
      }
    }
    fail(fmt::format(
        "the NumPy type '{}' is not a plain float or integer; save the array with .astype('float32')", type));
  }

  Shape read_shape() const {
    std::vector<std::string_view> sizes = split(enclosed("shape", '(', ')'), ',');
    if (trimmed(sizes.back()).empty()) sizes.pop_back();
    Shape shape;
    for (const std::string_view text : sizes) {
      const auto size = parse_integer(trimmed(text));
      if (!size || *size < 0) fail(fmt::format("the shape holds '{}'; expected a size", trimmed(text)));
      shape.push_back(*size);
    }
    check_shape_limits(shape, "the array", where_);
    return shape;
  }

  bool fortran_order() const {
    const std::string_view flag = value_of("fortran_order");
    if (!flag.starts_with("True") && !flag.starts_with("False")) {
      fail("cannot read the .npy header's 'fortran_order'");
    }
    return flag.starts_with("True");
  }

  static void transpose_from_fortran(std::span<const std::byte> data, Array& array) {
    const Shape strides = row_major_strides(array.shape);
    const int64_t elements = element_count(array.shape);
    for (int64_t from = 0; from < elements; ++from) {
      int64_t to = 0;
      int64_t rest = from;
      for (size_t axis = 0; axis < strides.size(); rest /= array.shape[axis++]) {
        to += rest % array.shape[axis] * strides[axis];
      }
      std::memcpy(&array.bytes[to * array.item_bytes], &data[from * array.item_bytes], array.item_bytes);
    }
  }

  std::string_view rest_;
  Location where_;
  std::string header_;
};

Tensor widened_to_signed(const Array& array, const std::string& file) {
  const Format* format = numpy_format('i', 2 * array.item_bytes);
  if (format == nullptr) throw InputError({file}, "uint64 has no format here; save the array as int64");
  Tensor tensor = zero_tensor({format, array.shape});
  for (size_t at = 0; at < array.bytes.size(); at += array.item_bytes) {
    std::memcpy(&tensor.bytes[2 * at], &array.bytes[at], array.item_bytes);
  }
  return tensor;
}

Tensor as_codes(Array array, const Format& format, const std::string& file) {
  for (size_t at = 0; format.bits % (8 * format.bytes()) != 0 && at < array.bytes.size();
       at += format.bytes()) {
    const uint64_t code = load_code(format, &array.bytes[at]);
    if (code >> format.bits == 0) continue;
    throw InputError({file},
                     fmt::format("{} is no code of {}, which has {} bits", code, format.name, format.bits));
  }
  return {{&format, array.shape}, std::move(array.bytes)};
}

bool may_be_untyped(const Format* format, const Array& array) {
  return format != nullptr && format->is_float() && !format->is_scaled() &&
         format->bytes() == array.item_bytes && numpy_format('f', array.item_bytes) != format;
}

Tensor tensor_from(Array array, const std::string& file, const Format* untyped_as) {
  if (is_e5m2(array)) return as_codes(std::move(array), formats::float8_e5m2, file);
  if (array.kind == 'V' && may_be_untyped(untyped_as, array)) {
    return as_codes(std::move(array), *untyped_as, file);
  }
  if (array.kind == 'V') {
    throw InputError(
        {file}, fmt::format("the array has items of {} bits without a type, as numpy.save writes those of "
                            "ml_dtypes; name their format, or save the array with .astype('float32')",
                            8 * array.item_bytes));
  }
  const Format* format = numpy_format(array.kind, array.item_bytes);
  if (format == nullptr) return widened_to_signed(array, file);
  return {{format, array.shape}, std::move(array.bytes)};
}

Array read_array(const std::filesystem::path& path) { return Reader(read_file(path), path.string()).read(); }

void write_array(const std::filesystem::path& path, char kind, const Tensor& tensor) {
  const Shape& shape = tensor.type.shape;
  const int64_t item_bytes = tensor.type.format->bytes();
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   item_bytes == 1 ? '|' : '<', kind, item_bytes, fmt::join(shape, ", "),
                                   shape.size() == 1 ? "," : "");
  constexpr int64_t prefix_bytes = 10;
  constexpr int64_t data_alignment = 64;
  header.resize(round_up(prefix_bytes + std::ssize(header) + 1, data_alignment) - prefix_bytes, ' ');
  header.back() = '\n';
  OutputFile file(path);
  file.write(magic);
  file.write(
      std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  file.write(header);
  file.write({reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size()});
  file.commit();
}

}  // namespace

Tensor parse_npy(std::string_view bytes, const std::string& file, const Format* untyped_as) {
  return tensor_from(Reader(bytes, file).read(), file, untyped_as);
}

Tensor read_npy(const std::filesystem::path& path, const Format* untyped_as) {
  return tensor_from(read_array(path), path.string(), untyped_as);
}

Tensor read_npy_for(const std::filesystem::path& path, const Format* format, Names& warnings) {
  Array array = read_array(path);
  if (array.kind == 'V' && may_be_untyped(format, array)) {
    add_once(warnings, fmt::format("{} does not say what type it has, so its bytes are taken as codes of {}",
                                   path.string(), format->name));
  }
  return tensor_from(std::move(array), path.string(), format);
}

Tensor read_npy_codes(const std::filesystem::path& path, const Format& format) {
  Array array = read_array(path);
  const bool has_codes =
      is_e5m2(array) ? &format == &formats::float8_e5m2 : array.kind != 'f' && array.kind != 'b';
  if (!has_codes || array.item_bytes != format.bytes()) {
    throw InputError({path.string()},
                     fmt::format("codes of {} must be an array of uint{}", format.name, 8 * format.bytes()));
  }
  return as_codes(std::move(array), format, path.string());
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const Format& format = *tensor.type.format;
  const char kind = format.is_float() ? 'f' : 'i';
  if (numpy_format(kind, format.bytes()) == &format) {
    write_array(path, kind, tensor);
  } else if (!format.is_float()) {
    write_array(path, kind, converted(tensor, formats::int8));
  } else {
    write_array(path, 'f', widened_to_plain_floats(tensor));
  }
}

void write_npy_codes(const std::filesystem::path& path, const Tensor& tensor) {
  write_array(path, 'u', tensor);
}

}  // namespace tilesim
