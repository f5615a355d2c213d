#pragma once

#include <filesystem>
#include <string>

#include "support/text.hpp"

namespace tilesim {

struct ProgramOutput {
  bool succeeded = false;
  std::string text;  ///< This is the standard output, followed by the standard error if the program failed.
};

/// Runs a program from PATH in `folder`, without a shell. Throws an InputError if it is not installed.
ProgramOutput run_program(const Names& words, const std::filesystem::path& folder,
                          std::string_view input = {});

/// The destructor removes the folder and everything in it.
class TemporaryFolder {
 public:
  /// The name of every temporary folder starts with this prefix.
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
