#include "workloads/graph/storage.hpp"

#include "isa/numerics/scaled/parts.hpp"

namespace tilesim {

void write_parts(const Graph& graph, ValueId id, const Tensor& tensor,
                 const std::function<void(ValueId, const Tensor&)>& write) {
  const Value& value = graph.values[id];
  if (!value.storage || tensor.bytes.empty()) return write(id, tensor);
  if (!value.type.format->is_scaled()) return write(id, packed(tensor, value.blocks));
  const ScaledParts parts = split(tensor, value.blocks);
  write(id, packed(parts.elements, value.blocks));
  write(value.storage->tables[Table::scales].value(), parts.scales);
  if (const std::optional<ValueId> table = value.storage->tables[Table::tensor_scale]) {
    write(*table, tensor_of(graph.type_of(*table), std::array{double{parts.tensor_scale}}));
  }
}

Tensor read_parts(const Graph& graph, ValueId id, const std::function<Tensor(ValueId)>& read) {
  const Value& value = graph.values[id];
  if (!value.storage) return read(id);
  const Format& format = *value.type.format;
  ScaledParts parts{unpacked(read(id), format.element(), value.blocks)};
  parts.elements.type.shape = value.type.shape;
  if (!format.is_scaled()) return std::move(parts.elements);
  parts.scales = read(value.storage->tables[Table::scales].value());
  if (const std::optional<ValueId> table = value.storage->tables[Table::tensor_scale]) {
    parts.tensor_scale = static_cast<float>(values_of(read(*table)).front());
  }
  return joined(format, parts, value.blocks);
}

}  // namespace tilesim
