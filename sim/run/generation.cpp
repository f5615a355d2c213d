#include "sim/run/generation.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include "isa/numerics/random.hpp"
#include "isa/numerics/units.hpp"
#include "sim/analysis/operator_report.hpp"
#include "sim/run/reporter.hpp"
#include "sim/run/simulation.hpp"
#include "sim/run/steps.hpp"
#include "support/progress.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/huggingface/model.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {
namespace {

/// The last bucket runs most often, so its program comes first, and places the weights and the cache.
std::vector<Graph> graphs_of(const Graph& model, const std::vector<Bucket>& buckets) {
  std::vector<Graph> graphs;
  for (auto bucket = buckets.rbegin(); bucket != buckets.rend(); ++bucket) {
    graphs.push_back(with_forward_pass(model, bucket->pass));
  }
  for (const std::string& warning : model.warnings) add_once(graphs.front().warnings, warning);
  return graphs;
}

void set_integers(Graph& graph, const std::string& name, const Shape& integers) {
  Value& value = graph.values[graph.ids_by_name.at(name)];
  value.data = tensor_of_integers(value.type, integers);
}

/// Adds a step's operators to those of the steps before, each behind the one that precedes it, and returns
/// where they are. One that is known keeps its sums, and gets the plan of the later step.
std::vector<size_t> merge_operators(std::vector<OperatorReport>& all, std::vector<OperatorReport> step) {
  std::map<std::string, size_t> known;
  for (const OperatorReport& op : all) known.emplace(op.name, known.size());
  std::vector<OperatorReport> before = std::exchange(all, {});
  std::set<std::string> in_step;
  for (const OperatorReport& op : step) in_step.insert(op.name);
  size_t next = 0;
  const auto keep_others_until = [&](size_t end) {
    for (; next < end; ++next) {
      if (!in_step.contains(before[next].name)) all.push_back(before[next]);
    }
  };
  std::vector<size_t> places;
  for (OperatorReport& op : step) {
    const auto same = known.find(op.name);
    if (same != known.end()) keep_others_until(same->second);
    op.performance = same != known.end() ? before[same->second].performance : Performance();
    op.decode = same != known.end() ? before[same->second].decode : Performance();
    places.push_back(all.size());
    all.push_back(std::move(op));
  }
  keep_others_until(before.size());
  return places;
}

/// Counts only the keys that a step at this position sees, though its program goes through those of its
/// bucket.
int64_t macs_at(const Graph& graph, const Operator& op, int64_t position) {
  if (!is_attention(op)) return mac_count(graph, op);
  Attention attention(graph, op);
  attention.past = position;
  return attention.mac_count();
}

class Generator {
 public:
  Generator(const Graph& model, const Architecture& arch, const RunOptions& options, const Tensor& prompt)
      : model_(model),
        options_(options),
        batch_(prompt.type.shape[0]),
        prompt_tokens_(prompt.type.shape[1]),
        prompt_(prompt),
        buckets_(buckets_of(batch_, prompt_tokens_, options.generation)),
        session_(graphs_of(model, buckets_), arch, session_options_of(options)),
        machine_(arch, options.timing_only, options.cosim),
        reporter_(options, arch, session_, machine_),
        report_(reporter_.report()),
        generation_(report_.generation.emplace(Generation{
            batch_, prompt_tokens_, options.generation.new_tokens.value(), buckets_.front().pass.tokens})),
        logits_(session_.graph().values[session_.graph().outputs.front()]) {
    logits_.type.shape[1] = generation_.new_tokens;
    if (options.prints_kernels) std::fputs(session_.kernels_text().c_str(), stderr);
  }

  Report run() && {
    const Expectations expectations = read_expected_logits();
    load();
    try {
      for (size_t index = 0; index < buckets_.size(); ++index) {
        run_bucket(buckets_[index], buckets_.size() - 1 - index);
      }
    } catch (const Mismatch& mismatch) {
      report_.mismatch = mismatch.what();
    }
    (report_.total = generation_.prefill) += generation_.decode;
    reporter_.add_machine();
    if (report_.mismatch) return std::move(report_);
    OutputReport& output = reporter_.add_output(logits_);
    if (options_.timing_only) return std::move(report_);
    reporter_.add_values(logits_, scores_, expectations.empty() ? nullptr : &expectations.begin()->second);
    if (options_.reference) {
      output.error = measure_error(values_of(scores_), reference_logits(), *logits_.type.format);
    }
    return std::move(report_);
  }

 private:
  Expectations read_expected_logits() {
    Graph only_logits;
    only_logits.outputs = {only_logits.add(logits_)};
    Expectations expectations = read_expectations(only_logits, options_.expected);
    for (const std::string& warning : only_logits.warnings) reporter_.warn(warning);
    return expectations;
  }

  void load() {
    const Graph& graph = session_.graph();
    reporter_.add_input(model_.values[model_.ids_by_name.at(decoder_value::input_ids)],
                        options_.timing_only ? std::nullopt : std::optional(prompt_));
    session_.load(machine_, [&](ValueId id, const std::optional<Tensor>& tensor) {
      if (graph.is_constant(id) && !graph.values[id].is_derived) {
        reporter_.add_input(graph.values[id], tensor);
      }
    });
    session_.preload([&](const Section& section, const SectionCounters& counters) {
      reporter_.add_section(section, counters);
      report_.io_cycles += counters.cycles;
    });
    measure_cache();
    if (options_.timing_only) return;
    scores_ = zero_tensor(logits_.type);
    generation_.tokens.resize(batch_);
  }

  void measure_cache() {
    const Graph& graph = session_.graph();
    for (const Operator& op : graph.operators) {
      if (!op.is<UpdateAttributes>() || !op.as<UpdateAttributes>().axis) continue;
      const Value& cache = graph.values[op.operands.front()];
      generation_.kv_bytes += stored_type(cache).bytes();
      generation_.kv_sram_bytes += session_.is_in_sram(op.operands.front()) ? stored_type(cache).bytes() : 0;
      if (!cache.is_table) add_once(generation_.kv_formats, std::string(cache.type.format->name));
    }
  }

  /// No time depends on a value or on a position, so without values one step stands for its bucket.
  void run_bucket(const Bucket& bucket, size_t program) {
    session_.select(program);
    for (const int64_t position : bucket.positions) {
      report_progress("generating", position, bucket.pass.sequence_length());
      const bool is_first = position == bucket.positions.front();
      if (is_first || !options_.timing_only || options_.profiles) run_step(bucket.pass, position, is_first);
      count_step(position, bucket.pass.cache.value().decodes);
    }
    report_.peak_tile_bytes = std::max(report_.peak_tile_bytes, machine_.peak_tile_bytes());
    generation_.buckets.push_back({bucket.positions.back() + bucket.pass.tokens, bucket.pass.tokens,
                                   std::ssize(bucket.positions), step_cycles()});
  }

  void run_step(const ForwardPass& pass, int64_t position, bool is_first) {
    if (!options_.timing_only) write_inputs(pass, position);
    counters_.clear();
    io_cycles_ = 0;
    std::vector<OperatorReport> entries;
    session_.run(
        random_bits(options_.seed, position),
        [&](const Section& section, const SectionCounters& counters) {
          reporter_.add_section(section, counters);
          if (!section.is_operator()) {
            io_cycles_ += counters.cycles;
            return;
          }
          if (is_first) entries.push_back(reporter_.describe(counters_.size(), section, counters));
          counters_.push_back(counters);
        },
        position);
    if (is_first) entries_ = merge_operators(report_.operators, std::move(entries));
    if (!options_.timing_only && pass.scored_tokens > 0) read_outputs();
  }

  void write_inputs(const ForwardPass& pass, int64_t position) {
    Graph& graph = session_.graph();
    Shape positions(pass.tokens);
    std::iota(positions.begin(), positions.end(), position);
    set_integers(graph, decoder_value::positions, positions);
    session_.reload(graph.ids_by_name.at(decoder_value::positions));
    if (pass.cache.value().decodes) return;
    Shape offsets = offsets_of({batch_, pass.tokens}, {prompt_tokens_, 1});
    for (int64_t& offset : offsets) offset += position;
    set_integers(graph, decoder_value::input_ids,
                 integers_of(gathered(prompt_, {batch_, pass.tokens}, offsets)));
    session_.reload(graph.ids_by_name.at(decoder_value::input_ids));
  }

  void read_outputs() {
    const Tensor scores = session_.read_output(session_.graph().outputs.front());
    const Shape chosen = integers_of(session_.read_output(session_.graph().outputs.back()));
    const int64_t row_bytes = std::ssize(scores.bytes) / batch_;
    for (int64_t row = 0; row < batch_; ++row) {
      Shape& tokens = generation_.tokens[row];
      std::memcpy(&scores_.bytes[(row * generation_.new_tokens + std::ssize(tokens)) * row_bytes],
                  &scores.bytes[row * row_bytes], row_bytes);
      tokens.push_back(chosen[row]);
    }
  }

  void count_step(int64_t position, bool decodes) {
    const Graph& graph = session_.graph();
    for (OperatorId index = 0; index < counters_.size(); ++index) {
      const int64_t macs = macs_at(graph, graph.operators[index], position);
      const Performance performance = performance_of(counters_[index], macs, macs);
      OperatorReport& entry = report_.operators[entries_[index]];
      entry.performance += performance;
      if (decodes) entry.decode += performance;

      (decodes ? generation_.decode : generation_.prefill) += performance;
    }
    report_.io_cycles += io_cycles_;
  }

  int64_t step_cycles() const {
    return std::accumulate(counters_.begin(), counters_.end(), int64_t{0},
                           [](int64_t sum, const SectionCounters& each) { return sum + each.cycles; });
  }

  /// The reference reads the tokens that the device chose, as one sequence and without a cache.
  std::vector<double> reference_logits() const {
    const int64_t new_tokens = generation_.new_tokens;
    Graph whole = with_forward_pass(model_, {batch_, prompt_tokens_ + new_tokens - 1, new_tokens});
    const Shape prompt = integers_of(prompt_);
    Shape ids;
    for (int64_t row = 0; row < batch_; ++row) {
      ids.insert(ids.end(), prompt.begin() + row * prompt_tokens_,
                 prompt.begin() + (row + 1) * prompt_tokens_);
      ids.insert(ids.end(), generation_.tokens[row].begin(), generation_.tokens[row].end() - 1);
    }
    set_integers(whole, decoder_value::input_ids, ids);
    return evaluate_graph(whole, options_.seed);
  }

  const Graph& model_;
  const RunOptions& options_;
  int64_t batch_;
  int64_t prompt_tokens_;
  const Tensor& prompt_;
  std::vector<Bucket> buckets_;
  Session session_;
  Machine machine_;
  Reporter reporter_;
  Report& report_;
  Generation& generation_;
  Value logits_;   ///< These are of all the new tokens.
  Tensor scores_;  ///< These are the values of `logits_`.

  // The rest concerns the step that ran last, and has an entry for each of its operators.
  std::vector<SectionCounters> counters_;
  std::vector<size_t> entries_;  ///< The report has the operator at this index.
  int64_t io_cycles_ = 0;
};

}  // namespace

Report generate(Graph model, const Architecture& arch, const RunOptions& options) {
  if (!model.decoder) {
    throw InputError({"--new-tokens"},
                     "only a language model generates tokens: a Hugging Face folder or config, or a preset "
                     "of one, without further ops");
  }
  const Value& ids = model.values[model.ids_by_name.at(decoder_value::input_ids)];
  const int64_t tokens = ids.type.shape[1];
  check_sequence_length(model.decoder->config(), tokens, tokens + options.generation.new_tokens.value() - 1);
  const Tensor prompt = options.timing_only ? Tensor{ids.type} : own_values(ids, options.seed);
  fix_precisions(model, {.seed = options.seed, .needs_scales = session_options_of(options).needs_scales});
  return Generator(model, arch, options, prompt).run();
}

}  // namespace tilesim
