#include "support/files.hpp"

#include <unistd.h>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

namespace fs = std::filesystem;

TEST(OutputFile, ReplacesTheOldFileOnlyOnCommit) {
  const fs::path folder = fs::path(testing::TempDir()) / ("tilesim-files-" + std::to_string(getpid()));
  make_folder(folder);
  for (const std::string text : {"first", "abandoned", "last"}) {
    OutputFile file(folder / "f");
    file.write(text);
    if (text != "abandoned") file.commit();
    EXPECT_EQ(read_file(folder / "f"), text == "last" ? "last" : "first");
  }
  EXPECT_EQ(fs::remove_all(folder), 2) << "the folder and the one file";
}

TEST(OutputFile, KeepsTheOldFilesMode) {
  const fs::path file = fs::path(testing::TempDir()) / ("tilesim-mode-" + std::to_string(getpid()));
  write_file(file, "old");
  for (const int mode : {0600, 0664, 0755}) {
    fs::permissions(file, static_cast<fs::perms>(mode));
    write_file(file, "new");
    EXPECT_EQ(static_cast<int>(fs::status(file).permissions()), mode);
  }
  fs::remove(file);
}

TEST(OutputFile, AFullDiskIsAnError) {
  OutputFile file("/dev/full");
  file.write("text");
  EXPECT_THAT(message_of<InputError>([&] { file.commit(); }), testing::HasSubstr("No space left"));
}

}  // namespace
}  // namespace tilesim::test
