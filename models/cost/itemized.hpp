#pragma once

#include <array>
#include <numeric>
#include <string_view>

namespace tilesim {

/// Holds an amount, such as energy or area, broken down by part of the machine.
template <class Part, const auto& part_names>
struct Itemized {
  static constexpr const auto& names = part_names;
  std::array<double, part_names.size()> amounts{};

  double& operator[](Part part) { return amounts[static_cast<size_t>(part)]; }
  double total() const { return std::accumulate(amounts.begin(), amounts.end(), 0.0); }
  void add(const Itemized& other, double times = 1) {
    for (size_t i = 0; i < amounts.size(); ++i) amounts[i] += times * other.amounts[i];
  }
};

enum class EnergyPart { mac, control, sram, exchange, dram, vector, host, idle };
inline constexpr std::array<std::string_view, 8> energy_part_names{"mac",  "control", "sram", "exchange",
                                                                   "dram", "vector",  "host", "idle"};
using Joules = Itemized<EnergyPart, energy_part_names>;

enum class AreaPart { mac, core, sram, exchange, io };
inline constexpr std::array<std::string_view, 5> area_part_names{"mac", "core", "sram", "exchange", "io"};
using SquareMillimetres = Itemized<AreaPart, area_part_names>;

}  // namespace tilesim
