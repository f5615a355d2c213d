#include "workloads/drivers/shares/method.hpp"

#include "workloads/drivers/redistribute.hpp"
#include "workloads/drivers/shares/boxes.hpp"

namespace tilesim {

View ShareWriter::fetch(size_t input, const Placement& wanted) {
  const Format& format = *graph().type_of(op().inputs[input]).format;
  return local_view(
      wanted,
      code().fetch("input buffer", format, held_[input], bindings_.operands[input], wanted).at.address,
      format);
}

void ShareWriter::deliver(size_t input, const Placement& wanted) {
  code().send(redistribute(held_[input], bindings_.operands[input], wanted, bindings_.result,
                           graph().type_of(op().result).format->bytes()));
}

View ShareWriter::result(const Placement& placement) const {
  return local_view(placement, bindings_.result, *graph().type_of(op().result).format);
}

}  // namespace tilesim
