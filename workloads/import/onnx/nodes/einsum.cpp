// Reads an Einsum of two operands, as a product between transposes.
#include <fmt/format.h>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

/// A letter names each axis of a value.
struct Lettered {
  ValueId id;
  std::string letters;
};

bool has_letter(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

class Einsum {
 public:
  explicit Einsum(NodeReader& reader)
      : reader_(reader), equation_(replaced(reader.text("equation", ""), " ", "")) {
    const std::string listed = replaced(equation_, "->", ",");
    const std::vector<std::string_view> terms = split(listed, ',');
    if (reader.inputs().size() != 2 || terms.size() != 3 || split(equation_, ',').size() != 2) refuse();
    a_ = operand(0, terms[0]);
    b_ = operand(1, terms[1]);
    result_ = terms[2];
    for (const char letter : a_.letters + b_.letters + result_) {
      const auto count = [&](std::string_view letters) {
        return std::count(letters.begin(), letters.end(), letter);
      };
      const std::array counts{count(a_.letters), count(b_.letters), count(result_)};
      if (std::ranges::max(counts) > 1 || counts[0] + counts[1] + counts[2] < 2) refuse();
    }
  }

  void read() {
    std::string batch;
    std::string rows;
    std::string terms;
    std::string columns;
    for (const char letter : a_.letters) {
      (!has_letter(b_.letters, letter) ? rows : has_letter(result_, letter) ? batch : terms) += letter;
    }
    for (const char letter : b_.letters) {
      if (!has_letter(a_.letters, letter)) columns += letter;
    }
    const ValueId product = reader_.add_part(
        "product", MatmulAttributes(),
        {as_matrices("a", a_, batch, rows, terms), as_matrices("b", b_, batch, terms, columns)});
    const std::string letters = batch + rows + columns;
    reader_.finish(
        in_order("result", {reader_.reshaped("axes", product, shape_of(letters)), letters}, result_));
  }

 private:
  [[noreturn]] void refuse() const {
    reader_.fail(
        fmt::format("the equation {} is not a product of two operands, with a letter for each axis and '->' "
                    "before those of the result",
                    in_quotes(equation_)));
  }

  Lettered operand(size_t index, std::string_view letters) {
    const Shape shape = reader_.shape_of(index);
    if (letters.size() != shape.size() || has_letter(letters, '.')) refuse();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (extents_.try_emplace(letters[axis], shape[axis]).first->second == shape[axis]) continue;
      reader_.fail(
          fmt::format("the operands differ in the length of axis {}", in_quotes(letters.substr(axis, 1))));
    }
    return {reader_.input(index), std::string(letters)};
  }

  Shape shape_of(std::string_view letters) const {
    Shape shape;
    for (const char letter : letters) shape.push_back(extents_.at(letter));
    return shape;
  }

  ValueId in_order(const std::string& name, const Lettered& value, const std::string& letters) {
    if (value.letters == letters) return value.id;
    std::vector<size_t> order;
    for (const char letter : letters) order.push_back(value.letters.find(letter));
    return reader_.add_part(name + ".transpose", TransposeAttributes{order}, {value.id});
  }

  ValueId as_matrices(const std::string& name, const Lettered& value, const std::string& batch,
                      const std::string& rows, const std::string& columns) {
    return reader_.reshaped(
        name, in_order(name, value, batch + rows + columns),
        concatenated(shape_of(batch), {element_count(shape_of(rows)), element_count(shape_of(columns))}));
  }

  NodeReader& reader_;
  std::string equation_;
  std::map<char, int64_t> extents_;
  Lettered a_{};
  Lettered b_{};
  std::string result_;
};

}  // namespace

NodeReaders einsum_readers() {
  return {{"Einsum", [](NodeReader& reader) { Einsum(reader).read(); }}};
}

}  // namespace tilesim
