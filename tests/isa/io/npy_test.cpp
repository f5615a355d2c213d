// Files that NumPy wrote are tried in tests/sim/test_cast.py. These are the damaged ones.
#include "isa/io/npy.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

std::string npy_file(const std::string& type, const std::string& shape, const std::string& data) {
  const std::string header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string refusal(const std::string& bytes) {
  return message_of<InputError>([&] { parse_npy(bytes, "a.npy"); });
}

TEST(Npy, ReadsAHandWrittenFile) {
  const Tensor tensor = parse_npy(npy_file("'>i2'", "(2,)", std::string("\x01\x00\xff\xfe", 4)), "a.npy");
  EXPECT_EQ(tensor.type.format, &formats::int16);
  EXPECT_THAT(values_of(tensor), testing::ElementsAre(256, -2));
}

TEST(Npy, NamesWhatIsWrong) {
  EXPECT_THAT(refusal("PK\x03\x04"), HasSubstr("a.npy: not a .npy file"));
  EXPECT_THAT(refusal(npy_file("'<f4'", "(2,)", "1234")),
              HasSubstr("needs 8 bytes of data, and the file has 4"));
  EXPECT_THAT(refusal(npy_file("'<c8'", "()", "12345678")), HasSubstr("'<c8'"));
  EXPECT_THAT(refusal(npy_file("[('a', '<f4')]", "()", "1234")), HasSubstr("descr"));
  EXPECT_THAT(refusal(npy_file("'<f4'", "(-1,)", "")), HasSubstr("'-1'"));
  EXPECT_THAT(refusal(npy_file("'<f4'", "(4294967296, 4294967296)", "")), HasSubstr("limit"));
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string whole = npy_file("'<f2'", "(1, 2)", "abcd");
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("a.npy: ")) << size;
  }
}

}  // namespace
}  // namespace tilesim::test
