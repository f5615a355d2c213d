// Expands the blocks that a workload's `ops` use.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "workloads/import/yaml/operators.hpp"

namespace tilesim {
namespace {

constexpr size_t most_items = 100'000;
constexpr size_t deepest_nesting = 32;
constexpr size_t longest_text = 4096;

Yaml scalar_at(const Yaml& place, std::string key, std::string text) {
  return {Yaml::Kind::scalar, std::move(key), place.location, std::move(text)};
}

/// Replaces each $word in a block's text.
class BlockArguments {
 public:
  BlockArguments(const Yaml& use, const Yaml& name, const std::string& input) : use_(use) {
    for (const Yaml& entry : use.as_map()) {
      const std::string key = entry.key_word();
      if (key != "block" && key != "inputs") values_[key] = use.at(key);
    }
    values_["input"] = scalar_at(use, "input", input);
    values_["name"] = name;
  }

  Yaml applied_to(Yaml node) {
    for (Yaml& child : node.children) child = applied_to(std::move(child));
    if (node.scalar.starts_with('$') && word_at(node.scalar, 0).size() + 1 == node.scalar.size()) {
      return under_key(value_of(node, word_at(node.scalar, 0)), node.key);
    }
    for (size_t at = node.scalar.find('$'); at != std::string::npos; at = node.scalar.find('$', at)) {
      const std::string word = word_at(node.scalar, at);
      const std::string& text = value_of(node, word).as_text();
      node.scalar.replace(at, word.size() + 1, text);
      at += text.size();
      if (node.scalar.size() > longest_text) {
        node.fail(fmt::format("a name grows beyond {} characters", longest_text));
      }
    }
    return node;
  }

  void refuse_unused() const {
    for (const auto& [key, value] : values_) {
      if (key != "input" && !used_.contains(key)) {
        value.fail(fmt::format("the block '{}' has no ${}", use_.at("block").scalar, key));
      }
    }
  }

 private:
  static std::string word_at(const std::string& text, size_t dollar) {
    return {text.begin() + dollar + 1,
            std::find_if(text.begin() + dollar + 1, text.end(), [](char c) { return c < 'a' || c > 'z'; })};
  }

  static Yaml under_key(Yaml value, const std::string& key) {
    value.key = key;
    for (Yaml& item : value.children) item.key = value.kind == Yaml::Kind::list ? key : item.key;
    return value;
  }

  const Yaml& value_of(const Yaml& place, const std::string& word) {
    const auto found = values_.find(word);
    if (found == values_.end()) {
      use_.fail(fmt::format("the block '{}' needs a value for ${}, on line {}", use_.at("block").scalar, word,
                            place.location.line));
    }
    // Nested lists are refused, because they could double in size at every level of blocks.
    if (std::any_of(found->second.children.begin(), found->second.children.end(),
                    [](const Yaml& item) { return !item.children.empty(); })) {
      found->second.fail_expecting("a number, a name, or a list of those");
    }
    used_.insert(word);
    return found->second;
  }

  const Yaml& use_;
  std::map<std::string, Yaml> values_;
  std::set<std::string> used_;
};

class Expander {
 public:
  Expander(const Yaml& workload, std::string first_input)
      : blocks_(workload.find("blocks")), previous_(std::move(first_input)) {}

  void add(Yaml item, size_t depth) {
    if (++visited_ > most_items || depth > deepest_nesting) {
      item.fail(fmt::format("blocks may nest {} deep, and come to {} items", deepest_nesting, most_items));
    }
    if (item.find("block") != nullptr) return add_block(item, depth);
    if (item.find("inputs") == nullptr) {
      item.children.push_back(
          {Yaml::Kind::list, "inputs", item.location, "", {scalar_at(item, "inputs", previous_)}});
    }
    previous_ = item.at("name").as_text();
    items_.push_back(std::move(item));
  }

  std::vector<Yaml> take() { return std::move(items_); }

 private:
  const Yaml& block_named(const Yaml& name) const {
    Names names;
    for (size_t index = 0; blocks_ != nullptr && index < blocks_->as_map().size(); ++index) {
      if (names.emplace_back(blocks_->children[index].key) == name.as_text()) return blocks_->children[index];
    }
    name.fail(unknown_name_message("block", name.as_text(), names));
  }

  /// If `name` is a list, the block is expanded once for each name, and each copy feeds the next.
  void add_block(const Yaml& use, size_t depth) {
    const Yaml& block = block_named(use.at("block"));
    if (const Yaml* inputs = use.find("inputs")) {
      if (inputs->as_list().size() != 1) inputs->fail_expecting("one name, for a block");
      previous_ = inputs->children.front().as_text();
    }
    for (const Yaml& name : use.at("name").as_one_or_more()) {
      BlockArguments parameters(use, name, previous_);
      for (const Yaml& item : block.as_list()) add(parameters.applied_to(item), depth + 1);
      parameters.refuse_unused();
    }
  }

  const Yaml* blocks_;
  std::string previous_;  ///< An item without `inputs` reads the value of this name.
  std::vector<Yaml> items_;
  size_t visited_ = 0;
};

}  // namespace

std::vector<Yaml> expanded_ops(const Yaml& workload, const std::string& first_input) {
  Expander expander(workload, first_input);
  const Yaml& ops = workload.at("ops");
  for (const Yaml& item : ops.as_list()) expander.add(item, 0);
  std::vector<Yaml> items = expander.take();
  if (items.empty()) ops.fail_expecting("at least one operator");
  return items;
}

}  // namespace tilesim
