#include "workloads/drivers/common/body.hpp"

#include <algorithm>

#include "workloads/ops/body.hpp"

namespace tilesim {
namespace {

class BodyEmitter {
 public:
  BodyEmitter(VectorEmitter& emitter, std::vector<View> operands, const Reducer& reduce)
      : emitter_(emitter), reduce_(reduce), tensors_(std::move(operands)), is_per_row_(tensors_.size()) {}

  void emit(const Body::ReduceStage& stage, bool is_needed_everywhere) {
    const View from = tensors_[stage.tensor];
    is_per_row_.push_back(!stage.running);
    if (!stage.running) {
      return tensors_.push_back(reduce_(stage.function, from, *stage.format, is_needed_everywhere));
    }
    tensors_.push_back(emitter_.scratch(*stage.format, from.shape, from));
    emitter_.scan(stage.function, from, tensors_.back(),
                  emitter_.op().as<ReductionAttributes>().axes.front());
  }

  void emit(const Body::MapStage& stage) {
    const std::vector<size_t>& sources = stage.expression.sources;
    const bool is_per_row =
        std::all_of(sources.begin(), sources.end(), [&](size_t tensor) { return is_per_row_[tensor]; });
    const View& like = tensors_[is_per_row ? sources.front() : 0];
    const View result = emitter_.scratch(*stage.format, like.shape, like);
    map(stage.expression, result, is_per_row);
    tensors_.push_back(result);
    is_per_row_.push_back(is_per_row);
  }

  void map(const Expression& expression, const View& result, bool is_per_row) {
    std::vector<View> views = tensors_;
    for (size_t tensor = 0; tensor < views.size() && !is_per_row; ++tensor) {
      if (is_per_row_[tensor]) views[tensor] = views[tensor].broadcast(result.shape);
    }
    emitter_.map(expression, views, result);
  }

 private:
  VectorEmitter& emitter_;
  const Reducer& reduce_;
  std::vector<View> tensors_;
  std::vector<bool> is_per_row_;  ///< A per-row tensor has one element for each reduced row.
};

}  // namespace

void emit_body(VectorEmitter& emitter, std::vector<View> operands, const View& result,
               const Reducer& reduce) {
  const Operator& op = emitter.op();
  const auto* reduction = op.find<ReductionAttributes>();
  const bool is_per_row =
      reduction != nullptr && reduction->result != ReductionAttributes::Result::whole_rows;
  Body body = body_of(emitter.graph(), op);
  const Body::MapStage last = std::get<Body::MapStage>(body.stages.back());
  body.stages.pop_back();
  BodyEmitter stages(emitter, std::move(operands), reduce);
  for (const auto& stage : body.stages) {
    const bool is_needed_everywhere = !is_per_row || &stage != &body.stages.back();
    dispatch(
        stage, [&](const Body::MapStage& map) { stages.emit(map); },
        [&](const Body::ReduceStage& rows) { stages.emit(rows, is_needed_everywhere); });
  }
  stages.map(last.expression, result, is_per_row);
}

}  // namespace tilesim
