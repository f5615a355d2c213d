#include "workloads/import/scalesim/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "support/arithmetic.hpp"
#include "support/csv.hpp"
#include "support/yaml.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

const Names& conv_columns() {
  static const Names names{"ifmapheight", "ifmapwidth", "filterheight", "filterwidth",
                           "channels",    "numfilter",  "stride"};
  return names;
}

/// Returns only the header's letters and digits, in lower case.
std::string plain(std::string_view header) {
  std::string name = lower_case(header);
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

/// Holds the column indices of a layer's name and sizes.
struct Columns {
  size_t name = 0;
  std::vector<size_t> sizes;  ///< The sizes are M, N and K, or those of conv_columns().
};

std::optional<Columns> columns_named(const Names& header, const Names& wanted) {
  Columns columns;
  for (const std::string& name : wanted) {
    const auto found = std::find_if(header.begin(), header.end(), [&](const std::string& cell) {
      return plain(cell) == name || plain(cell) == name + "s";
    });
    if (found == header.end()) return std::nullopt;
    columns.sizes.push_back(found - header.begin());
  }
  const auto is_name = [](const std::string& cell) {
    return plain(cell).starts_with("layer") || plain(cell) == "name";
  };
  const auto name = std::find_if(header.begin(), header.end(), is_name);
  if (name != header.end()) columns.name = name - header.begin();
  return columns;
}

/// SCALE-Sim reads columns by position, so its own files may misspell a convolution's headers.
std::optional<Columns> columns_of(const Names& header) {
  if (auto columns = columns_named(header, conv_columns())) return columns;
  if (auto columns = columns_named(header, {"m", "n", "k"})) return columns;
  const bool is_conv = header.size() > conv_columns().size() && plain(header[1]).starts_with("ifmap") &&
                       plain(header[3]).starts_with("filter");
  return is_conv ? std::optional(Columns{0, {1, 2, 3, 4, 5, 6, 7}}) : std::nullopt;
}

class TopologyReader {
 public:
  TopologyReader(const CsvRow& header, Columns columns, const Format& format, int64_t batch, Graph& graph)
      : header_(header.cells), columns_(std::move(columns)), format_(format), batch_(batch), graph_(graph) {}

  void read(const CsvRow& row) {
    if (row.cells.size() == 1 && !parse_integer(row.cells.front())) {
      graph_.warnings.push_back(
          fmt::format("{}: '{}' is taken as a title", to_string(row.location), row.cells.front()));
      return;
    }
    const std::string name = columns_.name < row.cells.size() ? plain(row.cells[columns_.name]) : "";
    if (name == "total" || name == "totals" || name == "grandtotal") {
      graph_.warnings.push_back(
          fmt::format("{}: the row of totals is no layer, and is ignored", to_string(row.location)));
      return;
    }
    Shape sizes;
    for (const size_t column : columns_.sizes) sizes.push_back(size_in(row, column));
    const std::optional<size_t> second_stride = second_stride_of(row);
    const bool has_name =
        columns_.name < row.cells.size() && !row.cells[columns_.name].empty() && !holds_size(columns_.name);
    const std::string layer =
        graph_.unused_name(has_name ? row.cells[columns_.name] : fmt::format("line{}", row.location.line));
    if (sizes.size() == 3) {
      add_layer(layer, row.location, MatmulAttributes(), {checked_multiply(batch_, sizes[0]), sizes[2]},
                {sizes[2], sizes[1]});
    } else {
      add_conv(layer, row.location,
               concatenated(sizes, {second_stride ? size_in(row, *second_stride) : sizes.back()}));
    }
    warn_of_other_cells(row);
  }

 private:
  int64_t size_in(const CsvRow& row, size_t column) const {
    const std::string title = title_of(column).empty() ? "the second stride" : title_of(column);
    if (column >= row.cells.size() || row.cells[column].empty()) {
      throw InputError(row.location, fmt::format("'{}' is missing", title));
    }
    return Yaml{Yaml::Kind::scalar, title, row.location, row.cells[column]}.as_integer(1, int64_t{1} << 30);
  }

  std::string title_of(size_t column) const { return column < header_.size() ? header_[column] : ""; }

  /// SCALE-Sim 2 takes a number after the stride as the stride along the columns.
  std::optional<size_t> second_stride_of(const CsvRow& row) const {
    const size_t column = columns_.sizes.back() + 1;
    const bool is_there = columns_.sizes.size() == conv_columns().size() && column < row.cells.size() &&
                          parse_integer(row.cells[column]);
    const std::string title = plain(title_of(column));
    return is_there && (title.empty() || title.find("stride") != std::string::npos) ? std::optional(column)
                                                                                    : std::nullopt;
  }

  bool holds_size(size_t column) const {
    return std::count(columns_.sizes.begin(), columns_.sizes.end(), column) > 0;
  }

  /// SCALE-Sim runs a layer with "DP" in its name once for each channel, each time with all the filters.
  void add_conv(const std::string& name, const Location& where, const Shape& sizes) {
    if (const int64_t stride = std::max(sizes[6], sizes[7]); stride > largest_window_attribute) {
      throw InputError(where,
                       fmt::format("the stride is {}; the limit is {}", stride, largest_window_attribute));
    }
    const int64_t groups = name.find("DP") != std::string::npos ? sizes[4] : 1;
    const ConvAttributes conv{.groups = groups,
                              .window = {WindowAttributes{sizes[6]}, WindowAttributes{sizes[7]}}};
    add_layer(name, where, conv, {batch_, sizes[4], sizes[0], sizes[1]},
              {groups * sizes[5], sizes[4] / groups, sizes[2], sizes[3]});
  }

  void add_layer(const std::string& name, const Location& where, const ContractionAttributes& attributes,
                 const Shape& input, const Shape& filter) {
    const Distribution range = format_.is_float() ? Distribution{Distribution::Kind::uniform, -1, 2}
                                                  : Distribution{Distribution::Kind::uniform, -128, 256};
    const auto add_operand = [&](const char* suffix, Role role, const Shape& shape) {
      Value value{graph_.unused_name(name + suffix), {&format_, shape}, role, where};
      value.distribution = range;
      value.has_init = true;
      check_shape_limits(shape, fmt::format("'{}'", value.name), where);
      return graph_.add(std::move(value));
    };
    const ValueId x = add_operand(".input", Role::input, input);
    const ValueId weights = add_operand(".filter", Role::constant, filter);
    graph_.outputs.push_back(append(graph_, {name, where, meaning_of(attributes), {x, weights}}));
  }

  void warn_of_other_cells(const CsvRow& row) {
    for (size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& cell = row.cells[column];
      if (column == columns_.name || holds_size(column) || column == second_stride_of(row) || cell.empty() ||
          cell == "1:1" || !warned_.insert(column).second) {
        continue;
      }
      const std::string title =
          title_of(column).empty() ? std::to_string(column + 1) : fmt::format("'{}'", title_of(column));
      const bool is_ratio = cell.find(':') != std::string::npos;
      graph_.warnings.push_back(
          fmt::format("{}: column {} is ignored{}", to_string(row.location), title,
                      is_ratio ? ": sparsity is not modelled, and the layers run dense" : ""));
    }
  }

  const Names& header_;
  Columns columns_;
  const Format& format_;
  int64_t batch_;
  Graph& graph_;
  std::set<size_t> warned_;
};

}  // namespace

Graph read_scalesim_topology(const std::filesystem::path& path, const Format& format, int64_t batch) {
  const std::vector<CsvRow> rows = read_csv(path);
  // A title may come before the header, but a row of numbers may not.
  const auto header = std::find_if(rows.begin(), rows.end(), [](const CsvRow& row) {
    return columns_of(row.cells) || (row.cells.size() > 3 && parse_integer(row.cells[2]));
  });
  const std::optional<Columns> columns = header != rows.end() ? columns_of(header->cells) : std::nullopt;
  if (!columns) {
    throw InputError(rows.empty() ? Location{path.string()} : rows.front().location,
                     "expected the header of a SCALE-Sim topology: 'Layer, M, N, K', or 'Layer name, IFMAP "
                     "Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides'");
  }
  Graph graph{.name = path.stem().string()};
  TopologyReader reader(*header, *columns, format, batch, graph);
  for (auto row = header + 1; row != rows.end(); ++row) {
    if (row->cells != header->cells) reader.read(*row);
  }
  if (graph.operators.empty()) throw InputError(header->location, "no layer follows the header");
  return graph;
}

}  // namespace tilesim
