#include "workloads/import/huggingface/rotary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "isa/numerics/elementary.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

struct Unscaled {
  double theta;
  int64_t size;
  int64_t positions;
  int64_t trained_positions;  ///< The model learned on this many, before a scaling stretched them.

  /// Divides each pair's frequency by what `slowdown` makes of its index and that frequency.
  Rotation slowed(const std::function<double(size_t, double)>& slowdown, double amplitude = 1) const {
    Rotation rotation{{}, amplitude};
    for (int64_t pair = 0; pair < size / 2; ++pair) {
      const double frequency = portable::pow(theta, -real(2 * pair) / real(size));
      rotation.frequencies.push_back(frequency / slowdown(pair, frequency));
    }
    return rotation;
  }
  Rotation slowed_by(double factor) const {
    return slowed([=](size_t, double) { return factor; });
  }
};

Rotary at_any_length(const Rotation& rotation) {
  return [=](int64_t) { return rotation; };
}

/// Returns the slowdown of a frequency that is this share of the way from its own to that divided by
/// `factor`.
double blended(double factor, double share) {
  const double clamped = std::clamp(share, 0.0, 1.0);
  return 1 / (1 - clamped + clamped / factor);
}

Rotary read_linear(ConfigKeys& keys, const Unscaled& plain) {
  return at_any_length(plain.slowed_by(keys.positive("factor")));
}

/// A sequence that is longer than the model is meant for raises theta.
Rotary read_dynamic(ConfigKeys& keys, const Unscaled& plain) {
  return [plain, factor = keys.positive("factor")](int64_t length) {
    Unscaled raised = plain;
    const double excess = real(std::max(length, plain.positions)) / real(plain.positions) - 1;
    raised.theta *=
        portable::pow(1 + factor * excess, real(plain.size) / real(std::max<int64_t>(plain.size - 2, 1)));
    return raised.slowed_by(1);
  };
}

/// Pairs that turn often within the trained positions stay as they are, and those that turn seldom slow down.
Rotary read_llama3(ConfigKeys& keys, const Unscaled& plain) {
  const double factor = keys.positive("factor");
  const double few_turns = keys.positive("low_freq_factor");
  const double many_turns = keys.positive("high_freq_factor");
  if (many_turns <= few_turns) keys.map().at("high_freq_factor").fail_expecting("more than low_freq_factor");
  return at_any_length(plain.slowed([&](size_t, double frequency) {
    const double turns = real(plain.trained_positions) * frequency / full_turn;
    return blended(factor, (many_turns - turns) / (many_turns - few_turns));
  }));
}

/// YaRN (Peng et al., 2023) blends likewise, but evenly over the pairs' indices, and also sharpens the
/// scores.
Rotary read_yarn(ConfigKeys& keys, const Unscaled& plain) {
  const double factor = keys.positive("factor", real(plain.positions) / real(plain.trained_positions));
  const auto pair_that_turns = [&](double turns) {
    return real(plain.size) * portable::log(real(plain.trained_positions) / (turns * full_turn)) /
           (2 * portable::log(plain.theta));
  };
  const bool truncates = keys.flag("truncate", true);
  const double fast = pair_that_turns(keys.positive("beta_fast", 32));
  const double slow = pair_that_turns(keys.positive("beta_slow", 1));
  const double first = std::max(truncates ? std::floor(fast) : fast, 0.0);
  const double last = std::min(truncates ? std::ceil(slow) : slow, real(plain.size - 1));
  const double width = last != first ? last - first : 0.001;

  const auto sharpening = [&](double weight) {
    return 1 + 0.1 * weight * portable::log(std::max(factor, 1.0));
  };
  const auto weight_of = [&](std::string_view key) {
    return keys.find(key) != nullptr ? keys.map().at(key).as_real() : 0;
  };
  const double own = weight_of("mscale");
  const double common = weight_of("mscale_all_dim");
  const double amplitude = keys.positive(
      "attention_factor", own != 0 && common != 0 ? sharpening(own) / sharpening(common) : sharpening(1));
  return at_any_length(plain.slowed(
      [&](size_t pair, double) { return blended(factor, (static_cast<double>(pair) - first) / width); },
      amplitude));
}

/// LongRoPE lists a slowdown for each pair, once for short sequences and once for long ones.
Rotary read_longrope(ConfigKeys& keys, const Unscaled& plain) {
  const double factor =
      std::max(keys.positive("factor", real(plain.positions) / real(plain.trained_positions)), 1.0);
  const double amplitude =
      keys.positive("attention_factor",
                    std::sqrt(1 + portable::log(factor) / portable::log(real(plain.trained_positions))));
  const auto listed = [&](std::string_view key) {
    const Yaml& list = keys.find(key) != nullptr ? *keys.find(key) : keys.map().at(key);
    const auto is_valid = [](const Yaml& item) { return item.as_real() >= 1e-30; };
    if (std::ssize(list.as_list()) != plain.size / 2 ||
        !std::all_of(list.children.begin(), list.children.end(), is_valid)) {
      list.fail_expecting(
          fmt::format("{} numbers above zero, one for each pair of a head's features", plain.size / 2));
    }
    return plain.slowed([&](size_t pair, double) { return list.children[pair].as_real(); }, amplitude);
  };
  return [plain, brief = listed("short_factor"), lengthy = listed("long_factor")](int64_t length) {
    return length > plain.trained_positions ? lengthy : brief;
  };
}

Rotary read_unscaled(ConfigKeys& /*keys*/, const Unscaled& plain) {
  return at_any_length(plain.slowed_by(1));
}

/// The older spelling has `rope_theta` and `rope_scaling`, and the newer one has both in `rope_parameters`.
const Yaml& rotary_map(ConfigKeys& config) {
  static const Yaml none{Yaml::Kind::map};
  const Yaml* newer = config.find("rope_parameters");
  const Yaml* older = config.find("rope_scaling");
  if (older != nullptr && newer != nullptr && older->find("rope_theta") == nullptr &&
      newer->find("rope_theta") != nullptr && config.find("rope_theta") == nullptr) {
    older->fail("rope_scaling hides the rope_theta of rope_parameters; put its keys there instead");
  }
  if (older != nullptr) return *older;
  return newer != nullptr ? *newer : none;
}

}  // namespace

Rotary read_rotary(ConfigKeys& config, int64_t head_size, int64_t positions) {
  constexpr std::string_view trained = "original_max_position_embeddings";
  ConfigKeys keys(rotary_map(config));
  for (ConfigKeys* each : {&config, &keys}) each->refuse("partial_rotary_factor", 1);
  const Unscaled plain{keys.positive("rope_theta", config.positive("rope_theta", 10'000)), head_size,
                       positions, config.count(trained, keys.count(trained, positions, 1 << 30), 1 << 30)};
  if (plain.theta <= 1) throw InputError(config.map().location, "rope_theta must be above 1");

  const Yaml* older = keys.find("type");
  const Yaml* type = keys.find("rope_type") != nullptr ? keys.find("rope_type") : older;
  constexpr std::array readers{read_unscaled, read_linear, read_dynamic,
                               read_llama3,   read_yarn,   read_longrope};
  Rotary rotary = readers.at(
      type != nullptr ? type->as_choice({"default", "linear", "dynamic", "llama3", "yarn", "longrope"}) : 0)(
      keys, plain);
  keys.find("finetuned");
  for (const Yaml* entry : keys.others()) keys.refuse(entry->key);
  return rotary;
}

}  // namespace tilesim
