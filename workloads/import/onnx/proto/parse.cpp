#include "workloads/import/onnx/proto/parse.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <climits>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/mapped_file.hpp"

namespace tilesim {
namespace {

/// Merges the bytes into the message, except for one field, whose every occurrence goes to `take` uncopied.
template <class Take>
bool merge_except(std::string_view bytes, int field, google::protobuf::MessageLite& message,
                  const Take& take) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  std::string others;
  for (int begin = 0; begin < std::ssize(bytes); begin = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag != Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&stream, tag)) return false;
      others += bytes.substr(begin, stream.CurrentPosition() - begin);
    } else if (int size = 0; !stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size) ||
                             !take(bytes.substr(stream.CurrentPosition() - size, size))) {
      return false;
    }
  }
  return message.MergeFromString(others);
}

class ModelParser {
 public:
  explicit ModelParser(const std::filesystem::path& path) : path_(path), file_(path) {}

  bool parse(onnx::ModelProto& model) const {
    refuse_lfs_pointer(file_.bytes(), path_);
    return merge_except(file_.bytes(), onnx::ModelProto::kGraphFieldNumber, model,
                        [&](std::string_view graph) { return parse(graph, *model.mutable_graph()); });
  }

 private:
  bool parse(std::string_view bytes, onnx::GraphProto& graph) const {
    return merge_except(bytes, onnx::GraphProto::kInitializerFieldNumber, graph,
                        [&](std::string_view tensor) { return parse(tensor, *graph.add_initializer()); });
  }

  bool parse(std::string_view bytes, onnx::TensorProto& tensor) const {
    std::string_view raw;
    const bool is_whole =
        merge_except(bytes, onnx::TensorProto::kRawDataFieldNumber, tensor, [&](std::string_view data) {
          raw = data;
          return true;
        });
    if (!raw.empty() && tensor.data_location() != onnx::TensorProto::EXTERNAL) point_to(raw, tensor);
    return is_whole;
  }

  void point_to(std::string_view raw, onnx::TensorProto& tensor) const {
    const auto add = [&](const char* key, const std::string& text) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(text);
    };
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    tensor.clear_external_data();
    add("location", path_.filename().string());
    add("offset", std::to_string(raw.data() - file_.bytes().data()));
    add("length", std::to_string(raw.size()));
  }

  const std::filesystem::path& path_;
  MappedFile file_;
};

}  // namespace

onnx::ModelProto parse_model(const std::filesystem::path& path) {
  onnx::ModelProto model;
  // A pipe has no size and can be read only once, so it is read whole. That also refuses a file beyond
  // protobuf's limit.
  std::error_code error;
  const bool can_stay = std::filesystem::file_size(locate_input(path), error) <= INT_MAX;
  const bool is_whole =
      can_stay ? ModelParser(path).parse(model) : model.ParseFromString(read_model_file(path));
  if (!is_whole || !model.has_graph()) {
    throw InputError({path.string()}, "not an ONNX model, or one that is damaged or cut short");
  }
  return model;
}

}  // namespace tilesim
