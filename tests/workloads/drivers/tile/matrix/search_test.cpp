#include "workloads/drivers/tile/matrix/search.hpp"

#include <fmt/format.h>

#include "models/arch/loader.hpp"
#include "tests/helpers/graphs.hpp"
#include "workloads/passes/target.hpp"

namespace tilesim::test {
namespace {

/// Holds a float16 product whose operands are distributed evenly over the tiles.
struct ProductToSearch {
  ProductToSearch(const Shape& mkn, int64_t tiles)
      : arch(load_architecture("mini", {fmt::format("tiles.count={}", tiles)})),
        graph(graph_of(fmt::format("a: {{shape: [{0}, {1}], dtype: float16}}, b: {{shape: [{1}, {2}], dtype: "
                                   "float16, role: input}}",
                                   mkn[0], mkn[1], mkn[2]),
                       "{name: y, op: matmul, inputs: [a, b]}")) {
    choose_partials(graph, arch);
    problems = problems_for(
        {arch,
         graph,
         graph.operators[0],
         {distribute_row_major({mkn[0], mkn[1]}, tiles), distribute_row_major({mkn[1], mkn[2]}, tiles)},
         {{}, {}}},
        {whole_kernel});
  }

  /// Tries every spatial tiling, with none of the search's pruning.
  double least_estimate() const {
    double least = std::numeric_limits<double>::infinity();
    const int64_t tiles = arch.tiles.count;
    for (const auto& problem : problems) {
      for (int64_t all = 0; all < tiles * tiles * tiles; ++all) {
        PlanChoice choice{.swap_operands = problem->loops.swapped};
        choice.spatial[Axis::column] = 1 + all % tiles;
        choice.spatial[Axis::in] = 1 + all / tiles % tiles;
        choice.spatial[Axis::out] = 1 + all / tiles / tiles;
        if (product_of(choice.spatial) <= tiles) {
          least = std::min(least, estimate(*problem, choice).figures.cycles);
        }
      }
    }
    return least;
  }

  std::vector<Candidate> shortlist(int64_t budget_bytes) const {
    return MatrixSearch(problems).shortlist(budget_bytes, {});
  }

  Architecture arch;
  Graph graph;
  std::vector<std::shared_ptr<const MatrixProblem>> problems;
};

constexpr int64_t ample_bytes = 1 << 30;

TEST(MatrixSearch, PruningNeverLosesTheFastestTiling) {
  Random random(5);
  for (int trial = 0; trial < 40; ++trial) {
    const ProductToSearch product({random.between(1, 300), random.between(1, 300), random.between(1, 300)},
                                  random.between(1, 24));
    const std::vector<Candidate> found = product.shortlist(ample_bytes);
    ASSERT_THAT(found, testing::Not(IsEmpty()));
    EXPECT_EQ(found.front().figures.cycles, product.least_estimate()) << trial;
    for (size_t index = 1; index < found.size(); ++index) {
      EXPECT_LE(found[index - 1].figures.cycles, found[index].figures.cycles);
    }
  }
}

TEST(MatrixSearch, TakesTemporalStepsToFitATightBudget) {
  const ProductToSearch product({128, 2048, 128}, 4);
  const PlanFigures roomy = product.shortlist(ample_bytes).front().figures;
  const std::vector<Candidate> tight = product.shortlist(roomy.budget_bytes / 4);
  ASSERT_THAT(tight, testing::Not(IsEmpty()));
  for (const Candidate& candidate : tight) {
    EXPECT_LE(candidate.figures.budget_bytes, roomy.budget_bytes / 4);
    EXPECT_GT(candidate.figures.cycles, roomy.cycles);
  }
  EXPECT_GT(product_of(tight.front().choice.temporal), 1);
}

TEST(MatrixSearch, NamesABudgetThatWouldDoIfNothingFits) {
  const ProductToSearch product({128, 256, 128}, 4);
  const int64_t needed = product.shortlist(8300).front().figures.budget_bytes;
  EXPECT_GE(needed, 128 * 128 * 2 / 4) << "a tile holds at least its shard of the result";
  EXPECT_GT(needed, 8300);
  EXPECT_LE(product.shortlist(needed).front().figures.budget_bytes, needed);
}

TEST(MatrixSearch, AnAnswerDoesNotDependOnEarlierQuestions) {
  const ProductToSearch product({300, 1024, 200}, 24);
  MatrixSearch reused(product.problems);
  for (const int64_t budget_bytes : {9000, 1 << 20, 30000, 14000}) {
    EXPECT_EQ(reused.shortlist(budget_bytes, {}).front().choice,
              product.shortlist(budget_bytes).front().choice);
  }
}

}  // namespace
}  // namespace tilesim::test
