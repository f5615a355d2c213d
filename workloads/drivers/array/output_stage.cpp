#include "workloads/drivers/array/output_stage.hpp"

#include <algorithm>

#include "isa/array_steps.hpp"
#include "workloads/kernels/kernel.hpp"

namespace tilesim {
namespace {

/// A map and a cast both come down to this.
struct StageStep {
  Map map;
  FinalCast cast;

  std::vector<Typed*> tensors() {
    std::vector<Typed*> all{&map.destination};
    for (Typed& source : map.sources) all.push_back(&source);
    return all;
  }
};

/// Drops the axes of one element, and joins each axis that continues the next one in every tensor.
void join_axes(StageStep& step) {
  Shape& shape = step.map.shape;
  const std::vector<Typed*> tensors = step.tensors();
  for (size_t axis = shape.size(); axis-- > 0;) {
    const bool continues =
        axis + 1 < shape.size() && std::all_of(tensors.begin(), tensors.end(), [&](Typed* each) {
          return each->at.strides[axis] == each->at.strides[axis + 1] * shape[axis + 1];
        });
    if (!continues && shape[axis] != 1) continue;
    if (continues) shape[axis + 1] *= shape[axis];
    shape.erase(shape.begin() + axis);
    for (Typed* tensor : tensors) tensor->at.strides.erase(tensor->at.strides.begin() + axis);
  }
}

/// Returns nothing for an instruction that the stage cannot do.
std::optional<StageStep> as_step(const Operation& operation) {
  StageStep step;
  if (const auto* map = std::get_if<Map>(&operation)) {
    step.map = *map;
  } else if (const auto* cast = std::get_if<Cast>(&operation)) {
    step = {{{cast->count},
             {{cast->from, {cast->source, {cast->from->bytes()}}}},
             {},
             {cast->to, {cast->destination, {cast->to->bytes()}}}},
            {cast->to, cast->rounding, cast->overflow, cast->scale}};
  }
  if (step.map.sources.empty() || element_count(step.map.shape) == 0) return std::nullopt;
  join_axes(step);
  return step;
}

/// Puts the step into the job's stage. Its tensors have the result's axes, and any sums are not among them.
std::optional<ArrayJob> with_step(ArrayJob job, StageStep step) {
  OutputStage& stage = job.stage.value();
  if (step.cast.to == nullptr) {
    stage.ops = std::move(step.map.ops);
    stage.format = step.map.destination.format;
  }
  stage.operands.insert(stage.operands.end(), step.map.sources.begin(), step.map.sources.end());
  stage.cast = step.cast;
  job.work.result = step.map.destination;
  return is_sound_stage(job) ? std::optional(std::move(job)) : std::nullopt;
}

/// Gives the step's tensors the axes of the job's result, which is the source with this index.
bool take_axes_of(const Convolve& work, size_t sums, StageStep& step) {
  const Shape shape = result_shape(work);
  const Shape own = step.map.sources[sums].at.strides;
  if (element_count(shape) != element_count(step.map.shape)) return false;
  // Each of the result's axes must lie within one of the step's. This has that axis, and the steps along it.
  std::vector<std::pair<size_t, int64_t>> places(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t stride = work.result.at.strides[axis];
    for (size_t within = 0; shape[axis] > 1 && within < own.size(); ++within) {
      if (own[within] > 0 && stride % own[within] == 0 &&
          stride * shape[axis] <= own[within] * step.map.shape[within]) {
        places[axis] = {within, stride / own[within]};
      }
    }
    if (shape[axis] > 1 && places[axis].second <= 0) return false;
  }
  for (Typed* tensor : step.tensors()) {
    Shape strides;
    for (const auto& [within, steps] : places) {
      strides.push_back(steps == 0 ? 0 : steps * tensor->at.strides[within]);
    }
    tensor->at.strides = std::move(strides);
  }
  return true;
}

/// Takes a source out of the map, whose ops then find it before all others.
void make_first(size_t source, Map& map) {
  map.sources.erase(map.sources.begin() + source);
  for (ScalarOp& op : map.ops) {
    for (ScalarOperand& argument : op.arguments) {
      if (argument.kind != ScalarOperand::Kind::source || argument.index > source) continue;
      argument.index = argument.index == source ? 0 : argument.index + 1;
    }
  }
}

/// Returns the index of the only source that is in the result's buffer, if it starts where the result does.
std::optional<size_t> source_of(const Typed& result, const std::vector<Typed>& sources) {
  const auto is_there = [&](const Typed& source) { return source.at.address.base == result.at.address.base; };
  const auto found = std::find_if(sources.begin(), sources.end(), is_there);
  if (std::count_if(sources.begin(), sources.end(), is_there) != 1 ||
      found->at.address != result.at.address || found->format != result.format) {
    return std::nullopt;
  }
  return found - sources.begin();
}

}  // namespace

std::optional<ArrayJob> stage_job(const Operation& operation) {
  std::optional<StageStep> step = as_step(operation);
  if (!step || step->map.shape.size() > 4) return std::nullopt;
  // A block takes one group at a time, and may take several images, so the images get an axis last.
  Shape& shape = step->map.shape;
  while (shape.size() < 4) {
    const int64_t axis = shape.size() == 3 ? 1 : 0;
    shape.insert(shape.begin() + axis, 1);
    for (Typed* tensor : step->tensors()) tensor->at.strides.insert(tensor->at.strides.begin() + axis, 0);
  }
  const ArrayJob job{
      work_without_products(shape), {}, OutputStage{.format = step->map.sources.front().format}};
  return with_step(job, std::move(*step));
}

std::optional<ArrayJob> with_next(const ArrayJob& job, std::span<const Instruction> rest) {
  std::optional<StageStep> step = rest.empty() ? std::nullopt : as_step(rest.front().operation);
  if (!step || (job.stage && (step->cast.to == nullptr || job.stage->cast.to != nullptr))) {
    return std::nullopt;
  }
  const Typed& result = job.work.result;
  const std::optional<size_t> sums = source_of(result, step->map.sources);
  if (!sums) return std::nullopt;
  const Symbol buffer = result.at.address.base;
  const bool is_replaced = step->map.destination == step->map.sources[*sums];
  const bool is_dead =
      buffer.kind == Symbol::Kind::scratch &&
      std::none_of(rest.begin() + 1, rest.end(), [&](const auto& later) { return uses(later, buffer); });
  if (!(is_replaced || is_dead) || !take_axes_of(job.work, *sums, *step)) return std::nullopt;
  make_first(*sums, step->map);
  ArrayJob longer = job;
  if (!longer.stage) longer.stage = OutputStage{.sums = result.format, .format = result.format};
  return with_step(std::move(longer), std::move(*step));
}

}  // namespace tilesim
