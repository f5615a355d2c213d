#include "support/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>
#include <utility>

namespace tilesim {
namespace {

constexpr int deepest_nesting = 64;
constexpr std::string_view number_advice =
    "write a number with a decimal point, and without commas or blanks";
/// The count includes values reached through aliases, which can make a short file expand without bound.
constexpr int64_t most_values = 500'000;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Refuses a list such as [736, 1,472], where the parser sees three numbers and the author meant two. The
/// list [64,128,256] has no spaces, and is accepted as three numbers.
void refuse_grouped_digits(const YAML::Node& list, const Yaml& value) {
  bool has_blanks = false;
  const Yaml* suspect = nullptr;
  int end = 0;
  for (size_t index = 0; const YAML::Node& node : list) {
    const Yaml& item = value.children[index++];
    const bool touches =
        std::exchange(end, node.Mark().pos + static_cast<int>(item.scalar.size())) + 1 == node.Mark().pos;
    if (index == 1) continue;
    const std::string& before = value.children[index - 2].scalar;
    const bool may_be_group = touches && is_digits(before) && before.size() <= 3 && is_digits(item.scalar) &&
                              item.scalar.size() == 3;
    has_blanks = has_blanks || !touches || (may_be_group && item.scalar.starts_with('0'));
    if (may_be_group && suspect == nullptr) suspect = &item;
  }
  if (suspect == nullptr || !has_blanks) return;
  suspect->fail(fmt::format("'{0},{1}' may be one number or two; write {0}{1}, or a blank after the comma",
                            (suspect - 1)->scalar, suspect->scalar));
}

class TreeBuilder {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  Yaml build(const YAML::Node& node, const std::string& key, const YAML::Mark& mark, int depth) {
    Yaml value{.key = key, .location = {file_, mark.line + 1}};
    if (depth > deepest_nesting) value.fail(fmt::format("nested more than {} deep", deepest_nesting));
    if (++values_ > most_values) value.fail(fmt::format("more than {} values", with_separators(most_values)));
    if (node.IsScalar()) {
      value.kind = Yaml::Kind::scalar;
      value.scalar = node.Scalar();
    } else if (node.IsSequence()) {
      value.kind = Yaml::Kind::list;
      for (const YAML::Node& item : node) value.children.push_back(build(item, key, item.Mark(), depth + 1));
      refuse_grouped_digits(node, value);
    } else if (node.IsMap()) {
      value.kind = Yaml::Kind::map;
      value.children = build_entries(node, depth + 1);
    }
    return value;
  }

 private:
  std::vector<Yaml> build_entries(const YAML::Node& map, int depth) {
    std::vector<Yaml> entries;
    std::vector<Yaml> merged;
    std::map<std::string, int> lines;
    for (const auto& pair : map) {
      Yaml entry = build(pair.second, pair.first.Scalar(), pair.first.Mark(), depth);
      if (!pair.first.IsScalar()) entry.fail("a key must be a plain name");
      if (entry.kind == Yaml::Kind::null && is_digits(entry.key) && !entries.empty() &&
          is_digits(entries.back().scalar)) {
        entry.fail(fmt::format("{} is '{},{}'; {}", entries.back().key, entries.back().scalar, entry.key,
                               number_advice));
      }
      const auto [earlier, is_new] = lines.emplace(entry.key, entry.location.line);
      if (!is_new) {
        entry.fail(fmt::format("duplicate key '{}', first on line {}", entry.key, earlier->second));
      }
      if (entry.key != "<<") {
        entries.push_back(std::move(entry));
      } else {
        merged = entry.as_one_or_more();
      }
    }
    for (const Yaml& source : merged) {
      for (const Yaml& entry : source.as_map()) {
        if (lines.emplace(entry.key, entry.location.line).second) entries.push_back(entry);
      }
    }
    return entries;
  }

  std::string file_;
  int64_t values_ = 0;
};

std::optional<double> parse_nonfinite(std::string_view text) {
  using Limits = std::numeric_limits<double>;
  const std::string word = lower_case(text);
  if (word == ".inf" || word == "+.inf") return Limits::infinity();
  if (word == "-.inf") return -Limits::infinity();
  return word == ".nan" ? std::optional(Limits::quiet_NaN()) : std::nullopt;
}

bool is_same_word(std::string_view a, std::string_view b) {
  return a.size() == b.size() && lower_case(a) == lower_case(b);
}

std::string description(const Yaml& value) {
  constexpr size_t longest_shown = 80;
  switch (value.kind) {
    case Yaml::Kind::scalar:
      return fmt::format("'{}'", value.scalar.substr(0, longest_shown));
    case Yaml::Kind::list:
      return fmt::format("a list of {}", value.children.size());
    case Yaml::Kind::map:
      return "a map";
    case Yaml::Kind::null:
      break;
  }
  return "empty";
}

/// Walks through a text before it is loaded, to stop an endless loop: yaml-cpp makes an empty document of a
/// comma at the top level, and leaves the comma for the next document.
class DocumentGuard : public YAML::EventHandler {
 public:
  /// Returns what is wrong with the text, if anything.
  std::optional<YAML::ParserException> walk(const std::string& text) try {
    std::istringstream stream(text);
    for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) {
    }
    return std::nullopt;
  } catch (const YAML::DeepRecursion&) {
    throw;
  } catch (const YAML::ParserException& error) {
    return error;
  }

  /// Returns where the last quoted scalar began.
  const std::optional<YAML::Mark>& last_quote() const { return last_quote_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "a comma or a bracket stands outside any list");
    }
    if (++documents_ > most_documents) throw YAML::ParserException(mark, "many documents; expected one");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t, const std::string&) override {
    if (tag == "!") last_quote_ = mark;
  }
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
  }
  void OnMapEnd() override {}

 private:
  static constexpr int most_documents = 16;  // All documents but one must be empty.

  int last_start_ = -1;
  int documents_ = 0;
  std::optional<YAML::Mark> last_quote_;
};

/// Keeps the zero bytes after the last character, because in UTF-16 and UTF-32 they are a part of it.
std::string without_final_blanks(const std::string& text) {
  const size_t end = text.find_last_not_of(std::string_view(" \t\r\n\0", 5)) + 1;
  return text.substr(0, text.find_first_not_of('\0', end));
}

/// yaml-cpp lets a final line end close an open quote, which then swallows the rest of the file. So the text
/// is checked without its final line ends. One is added back only to find where the quote began.
std::vector<YAML::Node> load_documents(const std::string& text) {
  const std::optional<YAML::ParserException> error = DocumentGuard().walk(without_final_blanks(text));
  if (!error) return YAML::LoadAll(text);
  if (error->msg != YAML::ErrorMsg::EOF_IN_SCALAR) throw YAML::ParserException(*error);
  DocumentGuard lenient;
  lenient.walk(text + "\n");
  throw YAML::ParserException(lenient.last_quote().value_or(error->mark), "a quote is never closed");
}

/// JSON may escape a character such as an emoji as two surrogates, for which YAML has one longer escape.
std::string with_yaml_escapes(const std::string& json) {
  const auto unit_at = [&](size_t start) {
    uint32_t unit = 0;
    if (start + 6 <= json.size() && json.compare(start, 2, "\\u") == 0) {
      std::from_chars(&json[start + 2], &json[start + 6], unit, 16);
    }
    return unit;
  };
  std::string text;
  for (size_t at = 0, length = 0; at < json.size(); at += length) {
    if (unit_at(at) / 1024 == 0x36 && unit_at(at + 6) / 1024 == 0x37) {
      text += fmt::format("\\U{:08X}", 0x10000 + (unit_at(at) % 1024 * 1024) + (unit_at(at + 6) % 1024));
      length = 12;
    } else {
      length = json[at] == '\\' ? 2 : 1;
      text.append(json, at, length);
    }
  }
  return text;
}

/// Looks for characters that are hard to see, because the parser often fails only some lines after them.
std::string likely_cause(const std::string& text) {
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
    ++number;
    if (indent.find('\t') != std::string_view::npos) {
      return fmt::format("; line {} is indented with a tab", number);
    }
    if (line.find("\xC2\xA0") != std::string_view::npos) {
      return fmt::format("; line {} has a non-breaking space", number);
    }
    if (line.starts_with("```")) return fmt::format("; line {} is a Markdown fence", number);
  }
  return "";
}

}  // namespace

void Yaml::fail(const std::string& cause) const { throw InputError(location, cause); }

void Yaml::fail_expecting(std::string_view expected) const {
  const bool is_grouped = !scalar.empty() && is_digits(scalar.substr(0, 1)) &&
                          scalar.find_first_not_of("0123456789., \xC2\xA0") == std::string::npos &&
                          !parse_real(scalar);
  fail(fmt::format("{} is {}; expected {}{}{}", key.empty() ? "the file" : key, description(*this), expected,
                   is_grouped ? "; " : "", is_grouped ? number_advice : ""));
}

const std::string& Yaml::as_text() const {
  if (kind != Kind::scalar || scalar.empty()) fail_expecting("a name");
  return scalar;
}

int64_t Yaml::as_integer(int64_t lowest, int64_t highest) const {
  const auto number = parse_integer(scalar);
  if (const size_t point = scalar.find('.'); number && point <= 3 && scalar.substr(point) == ".000") {
    fail(fmt::format("{} is '{}', which may mean {} or {}000", key, scalar, *number, *number));
  }
  if (!number || *number < lowest || *number > highest) {
    fail_expecting(fmt::format("a whole number from {} to {}", lowest, highest));
  }
  return *number;
}

double Yaml::as_real() const {
  const auto number = parse_real(scalar);
  if (!number) fail_expecting(parse_nonfinite(scalar) ? "a finite number" : "a number");
  return *number;
}

double Yaml::as_bound() const {
  const double number = as_any_number();
  if (std::isnan(number)) fail_expecting("a number, or .inf");
  return number;
}

double Yaml::as_any_number() const {
  const auto number = parse_nonfinite(scalar);
  return number ? *number : as_real();
}

size_t Yaml::as_choice(const Names& options) const {
  auto found = std::find(options.begin(), options.end(), as_text());
  if (found == options.end()) found = std::find(options.begin(), options.end(), word());
  if (found == options.end()) fail(unknown_name_message(key, as_text(), options));
  return found - options.begin();
}

bool Yaml::as_bool() const {
  bool flag = false;
  if (!YAML::convert<bool>::decode(YAML::Node(scalar), flag)) fail_expecting("true or false");
  return flag;
}

const std::vector<Yaml>& Yaml::as_list() const {
  if (kind != Kind::list) fail_expecting("a list");
  return children;
}

const std::vector<Yaml>& Yaml::as_map() const {
  if (kind != Kind::map) fail_expecting("a map of keys and values");
  return children;
}

const Yaml* Yaml::find(std::string_view name) const {
  const Yaml* found = nullptr;
  for (const Yaml& entry : as_map()) {
    if (!is_same_word(entry.key, name)) continue;
    if (found != nullptr) {
      entry.fail(fmt::format("duplicate key '{}', also on line {}", name, found->location.line));
    }
    found = &entry;
  }
  return found;
}

const Yaml& Yaml::at(std::string_view name) const {
  const Yaml* entry = find(name);
  if (entry == nullptr) fail(fmt::format("the key '{}' is missing", name));
  return *entry;
}

bool Yaml::flag(std::string_view name) const {
  const Yaml* entry = find(name);
  return entry != nullptr && entry->scalar != "0" && (entry->scalar == "1" || entry->as_bool());
}

void Yaml::allow_only(const Names& valid_keys) const {
  for (const Yaml& entry : as_map()) {
    const auto known = std::find_if(valid_keys.begin(), valid_keys.end(),
                                    [&](const std::string& valid) { return is_same_word(entry.key, valid); });
    if (known == valid_keys.end()) entry.fail(unknown_name_message("key", entry.key, valid_keys));
    find(*known);  // This refuses a key that appears twice in different case.
  }
}

Yaml parse_yaml(const std::string& text, const std::string& file) {
  // The values are counted before parsing, because the parser needs hundreds of bytes for each.
  const auto count_of = [&](char mark) { return std::count(text.begin(), text.end(), mark); };
  if (std::max({count_of(','), count_of(':'), count_of('\n')}) > most_values) {
    throw InputError({file}, fmt::format("more than {} values or lines", with_separators(most_values)));
  }
  std::vector<YAML::Node> documents;
  try {
    documents = load_documents(text.starts_with('{') ? with_yaml_escapes(text) : text);
  } catch (const YAML::DeepRecursion& error) {
    throw InputError({file, error.mark.line + 1}, fmt::format("nested more than {} deep", deepest_nesting));
  } catch (const YAML::Exception& error) {
    throw InputError({file, error.mark.line + 1}, "not valid YAML: " + error.msg + likely_cause(text));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) return {.location = {file}};
  if (documents.size() > 1) {
    throw InputError({file, documents[1].Mark().line + 1}, "a second YAML document; expected one");
  }
  return TreeBuilder(file).build(documents[0], "", documents[0].Mark(), 0);
}

std::string flow_text(const Yaml& value) {
  if (value.kind == Yaml::Kind::null) return "null";
  if (value.kind == Yaml::Kind::scalar) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/';
    };
    const bool needs_quotes = value.scalar.empty() || value.word() == "null" ||
                              !std::all_of(value.scalar.begin(), value.scalar.end(), is_plain);
    return needs_quotes ? in_quotes(value.scalar) : value.scalar;
  }
  const bool is_map = value.kind == Yaml::Kind::map;
  Names items;
  for (const Yaml& child : value.children) {
    const std::string key = is_map ? flow_text({.kind = Yaml::Kind::scalar, .scalar = child.key}) + ": " : "";
    items.push_back(key + flow_text(child));
  }
  return is_map ? fmt::format("{{{}}}", joined(items)) : fmt::format("[{}]", joined(items));
}

void check_file_version(const Yaml& document) {
  const Yaml* version = document.find("version");
  if (version != nullptr && parse_integer(version->scalar) != 1) {
    version->fail_expecting("1, the only version that this tilesim reads");
  }
}

}  // namespace tilesim
