#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// Writes a run's .npy files to one folder. A tensor's name becomes part of a file name, never a path.
class SavedTensors {
 public:
  explicit SavedTensors(std::filesystem::path folder);

  /// Returns the file's name within the folder. Saving a name again replaces its file.
  std::string save(const std::string& name, const Tensor& tensor);

 private:
  std::string new_file_name(const std::string& name);

  std::filesystem::path folder_;
  std::map<std::string, std::string> files_;
  std::set<std::string> taken_;  ///< The names are in lower case, as some file systems ignore case.
};

}  // namespace tilesim
