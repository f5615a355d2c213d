#include "support/input_files.hpp"

#include <fmt/format.h>

#include <mutex>

namespace tilesim {
namespace {

std::mutex mutex;
std::map<std::filesystem::path, std::filesystem::path> copies;
std::set<std::string> located;

}  // namespace

std::filesystem::path locate_input(const std::filesystem::path& path) {
  const std::lock_guard lock(mutex);
  located.insert(path.string());
  const auto copy = copies.find(path);
  return copy == copies.end() ? path : copy->second;
}

bool input_exists(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(std::filesystem::symlink_status(locate_input(path), error));
}

void substitute_input(const std::filesystem::path& path, const std::filesystem::path& copy) {
  const std::lock_guard lock(mutex);
  copies[path] = copy;
}

std::set<std::string> located_inputs() {
  const std::lock_guard lock(mutex);
  return located;
}

void forget_located_inputs() {
  const std::lock_guard lock(mutex);
  located.clear();
}

std::string content_hash(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

}  // namespace tilesim
