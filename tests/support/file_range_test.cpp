#include "support/file_range.hpp"

#include <unistd.h>

#include <chrono>

#include "support/files.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(FileRange, ReadsItsPartUntilTheFileChanges) {
  const fs::path file = fs::path(testing::TempDir()) / ("tilesim-range-" + std::to_string(getpid()));
  write_file(file, "abcdef");
  fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(5));
  const FileRange range = FileRange(file).part(1, 4).part(2, 2);
  EXPECT_THAT(range.read(), ElementsAre(std::byte{'d'}, std::byte{'e'}));
  write_file(file, "ABCDEF");
  EXPECT_THAT(message_of<InputError>([&] { range.read(); }), HasSubstr("changed or removed"));
  const FileRange renewed(file);
  fs::remove(file);
  EXPECT_THAT(message_of<InputError>([&] { renewed.read(); }), HasSubstr("changed or removed"));
  EXPECT_THAT(message_of<InputError>([&] { FileRange(file).read(); }), HasSubstr("No such file"));
}

}  // namespace
}  // namespace tilesim::test
