#include "workloads/import/huggingface/safetensors.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

#include "support/file_range.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/mapped_file.hpp"
#include "support/yaml.hpp"

namespace tilesim {
namespace {

const Format* safetensors_format(std::string_view dtype) {
  if (dtype == "F32") return &formats::float32;
  if (dtype == "F16") return &formats::float16;
  return dtype == "BF16" ? &formats::bfloat16 : nullptr;
}

/// A file has the length of its header in eight bytes, then the header as JSON, and then the data.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(const std::filesystem::path& path)
      : where_{path.string()}, data_(path), file_(path) {}

  Checkpoint tensors() try {
    const nlohmann::json header = nlohmann::json::parse(split_off_header());
    if (!header.is_object()) fail("its header is not a JSON object");
    Checkpoint all;
    for (const auto& [name, entry] : header.items()) {
      if (name != "__metadata__") all[name] = tensor_at(name, entry);
    }
    check_cover();
    return all;
  } catch (const nlohmann::json::exception& error) {
    fail(fmt::format("its header is damaged: {}", error.what()));
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where_, cause); }

  std::string_view split_off_header() {
    constexpr uint64_t most_header_bytes = 100'000'000;
    const std::string_view bytes = file_.bytes();
    refuse_lfs_pointer(bytes, where_.file);
    uint64_t length = 0;
    if (bytes.size() < sizeof length) fail("it is too short for a safetensors file");
    std::memcpy(&length, bytes.data(), sizeof length);
    if (length > std::min<uint64_t>(most_header_bytes, bytes.size() - sizeof length)) {
      fail(
          fmt::format("it is cut short, or no safetensors file: it has {} bytes, and claims a header of {}, "
                      "of at most {}",
                      bytes.size(), length, most_header_bytes));
    }
    const auto first_byte = static_cast<int64_t>(sizeof length + length);
    data_ = data_.part(first_byte, std::ssize(bytes) - first_byte);
    return bytes.substr(sizeof length, length);
  }

  Shape counts(const std::string& name, const nlohmann::json& entry, const char* key) const {
    const auto is_count = [](const nlohmann::json& item) {
      return item.is_number_unsigned() && item.get<uint64_t>() < uint64_t{1} << 62;
    };
    const nlohmann::json& list = entry.at(key);
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count)) {
      fail(fmt::format("the {} of '{}' must be a list of whole numbers that are not negative", key, name));
    }
    return list.get<Shape>();
  }

  CheckpointTensor tensor_at(const std::string& name, const nlohmann::json& entry) {
    const auto dtype = entry.at("dtype").get<std::string>();
    const TensorType type{safetensors_format(dtype), counts(name, entry, "shape")};
    check_shape_limits(type.shape, fmt::format("'{}'", name), where_);
    const Shape range = counts(name, entry, "data_offsets");
    if (range.size() != 2 || range[0] > range[1]) {
      fail(fmt::format("the data_offsets of '{}' are no range", name));
    }
    if (range[1] > data_.size_bytes()) {
      fail(fmt::format("it is cut short: '{}' ends at byte {} of the data, and there are {}", name, range[1],
                       data_.size_bytes()));
    }
    if (type.format != nullptr && type.bytes() != range[1] - range[0]) {
      fail(fmt::format("'{}' is {}, which takes {} bytes, and it has {}", name, to_string(type), type.bytes(),
                       range[1] - range[0]));
    }
    const FileRange own = data_.part(range[0], range[1] - range[0]);
    ranges_.emplace_back(range[0], own.size_bytes());
    return {where_, dtype, type, TensorData([type, own] { return Tensor{type, own.read()}; })};
  }

  /// The format requires each byte of the data to belong to one tensor, which shows up a damaged offset.
  void check_cover() {
    ranges_.emplace_back(data_.size_bytes(), 0);
    std::sort(ranges_.begin(), ranges_.end());
    for (int64_t end = 0; const auto& [begin, size] : ranges_) {
      if (begin != end) {
        fail(fmt::format("its tensors overlap or leave a gap at byte {} of the data", std::min(begin, end)));
      }
      end += size;
    }
  }

  Location where_;
  FileRange data_;
  MappedFile file_;
  std::vector<std::pair<int64_t, int64_t>> ranges_;  ///< Each tensor has an offset and a size in the data.
};

Checkpoint read_shards(const std::filesystem::path& index) {
  const Yaml root = parse_yaml(read_yaml_text(index), index.string());
  if (root.at("weight_map").as_map().empty()) root.at("weight_map").fail_expecting("the file of each tensor");
  std::map<std::string, Checkpoint> shards;
  Checkpoint all;
  for (const Yaml& entry : root.at("weight_map").children) {
    const std::string& file = entry.as_text();
    if (file.empty() || file.find('/') != std::string::npos) {
      entry.fail_expecting("a file in the same folder");
    }
    if (!shards.contains(file)) shards[file] = SafetensorsFile(index.parent_path() / file).tensors();
    if (!shards[file].contains(entry.key)) entry.fail(fmt::format("{} has no tensor '{}'", file, entry.key));
    all[entry.key] = shards[file][entry.key];
  }
  return all;
}

}  // namespace

Checkpoint read_checkpoint(const std::filesystem::path& folder) {
  if (const auto single = folder / "model.safetensors"; input_exists(single)) {
    return SafetensorsFile(single).tensors();
  }
  const std::filesystem::path index = folder / "model.safetensors.index.json";
  return input_exists(index) ? read_shards(index) : Checkpoint();
}

}  // namespace tilesim
