#include "sim/run/saved_tensors.hpp"

#include <fmt/format.h>

#include <cctype>

#include "isa/io/npy.hpp"
#include "support/files.hpp"

namespace tilesim {

SavedTensors::SavedTensors(std::filesystem::path folder) : folder_(std::move(folder)) {
  make_folder(folder_);
}

std::string SavedTensors::save(const std::string& name, const Tensor& tensor) {
  std::string& file = files_[name];
  if (file.empty()) file = new_file_name(name);
  write_npy(folder_ / file, tensor);
  return file;
}

std::string SavedTensors::new_file_name(const std::string& name) {
  constexpr size_t longest_stem = 120;
  std::string stem = name.substr(0, longest_stem);
  for (size_t i = 0; i < stem.size(); ++i) {
    const bool is_inner_mark = i > 0 && (stem[i] == '.' || stem[i] == '-');
    if (std::isalnum(static_cast<unsigned char>(stem[i])) == 0 && !is_inner_mark) stem[i] = '_';
  }
  for (int attempt = 1;; ++attempt) {
    std::string file = attempt == 1 ? stem + ".npy" : fmt::format("{}-{}.npy", stem, attempt);
    if (taken_.insert(lower_case(file)).second) return file;
  }
}

}  // namespace tilesim
