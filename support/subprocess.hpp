#pragma once

#include <filesystem>
#include <string>

#include "support/text.hpp"

namespace tilesim {

struct ProgramOutput {
  bool succeeded = false;
  std::string text;  ///< Its standard output, and then its standard error if it failed.
};

/// Runs a program from the path, in the folder, with no shell between. Throws an InputError if it is not
/// installed.
ProgramOutput run_program(const Names& words, const std::filesystem::path& folder,
                          std::string_view input = {});

/// Is removed with all that it holds.
class TemporaryFolder {
 public:
  /// The start of its name.
  static constexpr std::string_view prefix = "tilesim-";

  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tilesim
