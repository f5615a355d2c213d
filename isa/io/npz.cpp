#include "isa/io/npz.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "isa/io/npy.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

struct Member {
  std::string name;
  uint64_t flags = 0;
  uint64_t method = 0;
  uint64_t crc = 0;
  uint64_t size = 0;
  uint64_t packed_size = 0;
  uint64_t header_offset = 0;
};

/// The offsets of the fields are those of PKWARE's APPNOTE.
class Archive {
 public:
  Archive(std::string_view bytes, const std::string& file) : bytes_(bytes), where_{file} {}

  std::vector<Member> members() const {
    const size_t end = bytes_.rfind("PK\5\6");
    if (end == std::string_view::npos) {
      fail(bytes_.starts_with("PK") ? "the .npz file is cut short"
                                    : "not a .npz file; numpy.savez writes one");
    }
    uint64_t count = number(end + 10, 2);
    uint64_t at = number(end + 16, 4);
    if (end >= 20 && part(end - 20, 4) == "PK\6\7") {
      const uint64_t wide_end = signed_record(number(end - 12, 8), "PK\6\6");
      count = number(wide_end + 32, 8);
      at = number(wide_end + 48, 8);
    }
    std::vector<Member> members;
    while (members.size() < count) members.push_back(read_member(at));
    return members;
  }

  std::string contents(const Member& member) const {
    if ((member.flags & 1) != 0) fail(fmt::format("'{}' is encrypted", member.name));
    if (member.method != 0 && member.method != Z_DEFLATED) {
      fail(fmt::format("'{}' is compressed by another method than deflate", member.name));
    }
    if (member.size > most_file_bytes) {
      fail(fmt::format("'{}' is larger than {} GiB", member.name, most_file_bytes >> 30));
    }
    const uint64_t at = signed_record(member.header_offset, "PK\3\4");
    const std::string_view packed =
        part(at + 30 + number(at + 26, 2) + number(at + 28, 2), member.packed_size);
    std::string text = member.method == 0 ? std::string(packed) : inflated(packed, member.size);
    if (text.size() != member.size ||
        crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()) != member.crc) {
      fail(fmt::format("'{}' is damaged: its size or its checksum is wrong", member.name));
    }
    return text;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where_, cause); }

  std::string_view part(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      fail("the .npz file is damaged, or cut short");
    }
    return bytes_.substr(offset, size);
  }

  uint64_t number(uint64_t offset, uint64_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, part(offset, size).data(), size);
    return value;
  }

  uint64_t signed_record(uint64_t offset, std::string_view signature) const {
    if (part(offset, signature.size()) != signature) fail("the directory of the .npz file is damaged");
    return offset;
  }

  /// Moves `at` on to the next.
  Member read_member(uint64_t& at) const {
    signed_record(at, "PK\1\2");
    Member member{std::string(part(at + 46, number(at + 28, 2))),
                  number(at + 8, 2),
                  number(at + 10, 2),
                  number(at + 16, 4),
                  number(at + 24, 4),
                  number(at + 20, 4),
                  number(at + 42, 4)};
    const uint64_t extras = at + 46 + member.name.size();
    const uint64_t extras_end = extras + number(at + 30, 2);
    for (uint64_t extra = extras; extra + 4 <= extras_end; extra += 4 + number(extra + 2, 2)) {
      if (number(extra, 2) == 1) read_wide_fields(extra + 4, member);
    }
    at = extras_end + number(at + 32, 2);
    return member;
  }

  void read_wide_fields(uint64_t at, Member& member) const {
    for (uint64_t* field : {&member.size, &member.packed_size, &member.header_offset}) {
      if (*field != 0xffffffff) continue;
      *field = number(at, 8);
      at += 8;
    }
  }

  /// Grows with what really comes out, whatever size the directory claims.
  static std::string inflated(std::string_view packed, uint64_t size) {
    z_stream stream{};
    ensure(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib starts");
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    std::string text;
    std::array<char, 1 << 16> block{};
    for (int status = Z_OK; status == Z_OK && text.size() <= size;) {
      const std::string_view rest = packed.substr(stream.total_in, 1 << 30);
      stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
      stream.avail_in = rest.size();
      stream.next_out = reinterpret_cast<Bytef*>(block.data());
      stream.avail_out = block.size();
      status = inflate(&stream, Z_NO_FLUSH);
      text.append(block.data(), block.size() - stream.avail_out);
    }
    return text;
  }

  std::string_view bytes_;
  Location where_;
};

}  // namespace

std::map<std::string, Tensor> parse_npz(std::string_view bytes, const Names& wanted,
                                        const std::string& file) {
  const Archive archive(bytes, file);
  const std::vector<Member> members = archive.members();
  Names names;
  for (const Member& member : members) {
    names.push_back(member.name.substr(0, member.name.size() - (member.name.ends_with(".npy") ? 4 : 0)));
  }
  std::map<std::string, Tensor> arrays;
  for (const std::string& name : wanted) {
    if (const auto count = std::count(names.begin(), names.end(), name); count != 1) {
      throw InputError({file}, fmt::format("{} array is named '{}'; the file has [{}]",
                                           count == 0 ? "no" : "more than one", name, joined(names)));
    }
    const Member& member = members[std::find(names.begin(), names.end(), name) - names.begin()];
    arrays[name] = parse_npy(archive.contents(member), fmt::format("{}, array '{}'", file, name));
  }
  return arrays;
}

std::map<std::string, Tensor> read_npz(const std::filesystem::path& path, const Names& wanted) {
  return parse_npz(read_file(path), wanted, path.string());
}

}  // namespace tilesim
