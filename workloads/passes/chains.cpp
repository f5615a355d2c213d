#include "workloads/passes/chains.hpp"

#include <algorithm>
#include <set>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/body.hpp"
#include "workloads/passes/rewriter.hpp"

namespace tilesim {
namespace {

using Links = std::vector<const Operator*>;

bool can_link(const Graph& graph, const Operator& op) {
  const auto is_plain = [&](ValueId id) {
    const Value& value = graph.values[id];
    return !value.quantization && !value.type.format->is_narrow() && value.type.elements() > 0;
  };
  return op.is<ElementwiseAttributes>() && !op.as<ElementwiseAttributes>().per_channel &&
         is_plain(op.result()) && std::all_of(op.operands.begin(), op.operands.end(), is_plain);
}

class ChainBuilder {
 public:
  ChainBuilder(const Graph& graph, const Links& links, uint64_t seed) : graph_(graph), seed_(seed) {
    for (const Operator* op : links) add(*op);
  }

  const Chain& chain() const { return chain_; }
  const std::vector<ValueId>& sources() const { return sources_; }

 private:
  /// The same value is one thing to the links, and another to the expression.
  struct Argument {
    ScalarOperand of_link;
    ScalarOperand of_expression;
  };

  /// An operator with one element keeps its constants as operands, or it could be left with none.
  Argument argument(const Operator& op, ValueId id) {
    if (const auto known = known_.find(id); known != known_.end()) return known->second;
    const std::optional<double> number = scalar_constant(graph_.values[id], seed_);
    if (number && graph_.type_of(op.result()).elements() > 1) return {*number, *number};
    sources_.push_back(id);
    const ScalarOperand source = chain_.expression.read(sources_.size() - 1);
    return known_.emplace(id, Argument{source, source}).first->second;
  }

  void add(const Operator& op) {
    const Format& format = *graph_.type_of(op.result()).format;
    Chain::Link link{op.definition, op.parameters, op.epilogue.clamp, !format.is_float()};
    std::vector<ScalarOperand> arguments;
    for (const ValueId id : op.operands) {
      const Argument own = argument(op, id);
      link.arguments.push_back(own.of_link);
      arguments.push_back(own.of_expression);
    }
    Expression& e = chain_.expression;
    ScalarOperand value =
        e.call(std::get<Body::MapStage>(body_of(graph_, op).stages.back()).expression, arguments);
    if (e.ops.back().format != &format) value = e.apply(Function::convert, format, {value});
    known_.emplace(op.result(), Argument{{ScalarOperand::Kind::op, chain_.links.size()}, value});
    chain_.links.push_back(std::move(link));
  }

  const Graph& graph_;
  uint64_t seed_;
  Chain chain_;
  std::vector<ValueId> sources_;
  std::map<ValueId, Argument> known_;
};

/// Returns the operators that can join this one, and itself, in their order. The latest is tried first,
/// because one can join only if all its readers have.
Links chain_ending_in(const Graph& graph, const Operator& last, const std::vector<int64_t>& uses) {
  constexpr size_t most_links = 32;
  // Each tensor takes a pointer in the loop, and may take a buffer.
  constexpr size_t most_tensors = 6;
  Links links;
  std::set<ValueId> tensors;
  std::map<ValueId, int64_t> reads;
  for (std::set<const Operator*, std::greater<>> next{&last}; !next.empty() && links.size() < most_links;) {
    const Operator& op = *next.extract(next.begin()).value();
    const Value& result = graph.values[op.result()];
    const bool can_join = reads[op.result()] == uses[op.result()] && !result.memory &&
                          op.hints.unit == last.hints.unit &&
                          result.type.shape == graph.type_of(last.result()).shape;
    if (!can_link(graph, op) || (&op != &last && !can_join)) continue;
    std::set<ValueId> with_it = tensors;
    with_it.erase(op.result());
    std::copy_if(op.operands.begin(), op.operands.end(), std::inserter(with_it, with_it.end()),
                 [&](ValueId id) { return !graph.is_constant(id) || graph.type_of(id).elements() > 1; });
    if (with_it.size() > most_tensors) continue;
    tensors = std::move(with_it);
    links.insert(links.begin(), &op);
    for (const ValueId id : op.operands) {
      ++reads[id];
      if (const Operator* producer = graph.producer_of(id)) next.insert(producer);
    }
  }
  return links;
}

}  // namespace

void merge_elementwise(Graph& graph, uint64_t seed) {
  const std::vector<int64_t> uses = graph.use_counts();
  std::vector<bool> is_merged(graph.operators.size());
  Rewriter rewriter(graph);
  for (OperatorId index = graph.operators.size(); index-- > 0;) {
    if (is_merged[index]) continue;
    const Links links = chain_ending_in(graph, graph.operators[index], uses);
    if (links.size() < 2) continue;
    const ChainBuilder builder(graph, links, seed);
    const Operator& first = *links.front();
    rewriter.replace(*links.back());
    Operator& op =
        rewriter.finish({first.definition, first.attributes, first.parameters, {.chain = builder.chain()}},
                        builder.sources());
    // As in a fused layer, the first operator lends its name.
    op.name = first.name;
    for (const Operator* link : links) {
      is_merged[rewriter.id_of(*link)] = true;
      if (link != &first) op.mapping.fused.push_back({link->name, link->type()});
      op.mapping.fused.insert(op.mapping.fused.end(), link->mapping.fused.begin(), link->mapping.fused.end());
    }
  }
  rewriter.commit();
}

std::optional<ChainOnValue> chain_on(const Graph& graph, const Operator& op, ValueId source, uint64_t seed) {
  if (!can_link(graph, op) || graph.type_of(op.result()) != graph.type_of(source)) return std::nullopt;
  ChainOnValue found;
  std::vector<ValueId> others = op.operands;
  if (op.epilogue.chain) {
    found.chain = *op.epilogue.chain;
  } else {
    const ChainBuilder builder(graph, {&op}, seed);
    found.chain = builder.chain();
    others = builder.sources();
  }
  found.chain.starts_with_residual = !others.empty() && others.front() != source;
  if (std::erase(others, source) != 1 || others.size() > 1) return std::nullopt;
  if (others.empty()) return found;
  found.residual = others.front();
  return graph.type_of(others.front()).shape == graph.type_of(source).shape ? std::optional(found)
                                                                            : std::nullopt;
}

}  // namespace tilesim
