#include "workloads/import/tflite/model.hpp"

#include <tflite_generated.h>

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

/// Returns the bytes of a model with one operator, which reads the float32 tensor x twice and writes y.
std::string tflite_model_of(int8_t code, tflite::Options kind, int8_t activation) {
  flatbuffers::FlatBufferBuilder file;
  const std::vector<int32_t> shape{1, 3};
  const std::vector<int32_t> x{0};
  const std::vector<int32_t> y{1};
  const std::vector<int32_t> operands{0, 0};
  const std::vector tensors{tflite::CreateTensorDirect(file, &shape, 0, 0, "x"),
                            tflite::CreateTensorDirect(file, &shape, 0, 0, "y")};
  const std::vector operators{tflite::CreateOperatorDirect(file, 0, &operands, &y, kind,
                                                           tflite::CreateAdd(file, activation).Union())};
  const std::vector subgraphs{tflite::CreateSubgraphDirect(file, &tensors, &x, &y, &operators)};
  const std::vector codes{tflite::CreateOperatorCodeDirect(file, code)};
  const std::vector buffers{tflite::CreateBuffer(file)};
  tflite::FinishModelBuffer(file, tflite::CreateModelDirect(file, 3, &codes, &subgraphs, &buffers));
  return {reinterpret_cast<const char*>(file.GetBufferPointer()), file.GetSize()};
}

TEST(TfliteFile, AFusedActivationBecomesTheEpiloguesClamp) {
  constexpr int8_t add = 0;
  constexpr int8_t relu6 = 3;
  const TemporaryFile file("add.tflite", tflite_model_of(add, tflite::Options_Add, relu6));
  const Graph graph = read_tflite_model(file.path);
  ASSERT_THAT(types_in(graph), ElementsAre("add"));
  EXPECT_EQ(graph.operators[0].name, "y");
  EXPECT_EQ(graph.operators[0].epilogue.clamp, (ClampRange{0, 6}));
}

TEST(TfliteFile, AnUnsupportedOperatorIsNamed) {
  constexpr int8_t lstm = 16;
  const TemporaryFile file("lstm.tflite", tflite_model_of(lstm, tflite::Options_NONE, 0));
  EXPECT_THAT(message_of<InputError>([&] { read_tflite_model(file.path); }), HasSubstr("LSTM"));
}

}  // namespace
}  // namespace tilesim::test
