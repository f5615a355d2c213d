#pragma once

#include <array>
#include <cstddef>
#include <string_view>

// This file names the tensors that are stored beside the codes of a scaled one.

namespace tilesim {

/// An element q stands for (q - zero point) * (scale * tensor scale).
enum class Table : size_t { scales, zero_points, tensor_scale };
inline constexpr std::array all_tables{Table::scales, Table::zero_points, Table::tensor_scale};

template <class T>
struct PerTable {
  std::array<T, all_tables.size()> items{};
  constexpr T& operator[](Table table) { return items[static_cast<size_t>(table)]; }
  constexpr const T& operator[](Table table) const { return items[static_cast<size_t>(table)]; }
  bool operator==(const PerTable&) const = default;
};

inline constexpr PerTable<std::string_view> table_names{{"scales", "zero_points", "tensor_scale"}};

}  // namespace tilesim
