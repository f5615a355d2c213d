// The C library in a process that uses SystemC too.
#include <gmock/gmock.h>
#include <tilesim_vanilla.h>

#include <systemc>

// The SystemC library refers to this, though GoogleTest has the main().
int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }  // NOLINT(modernize-avoid-c-arrays)

namespace {

using sc_core::sc_report_handler;

void callers_handler(const sc_core::sc_report& /*report*/, const sc_core::sc_actions& /*actions*/) {}

class CApiBesideSystemc : public testing::Test {
 protected:
  void SetUp() override { sc_report_handler::set_handler(callers_handler); }
  void TearDown() override { EXPECT_EQ(sc_report_handler::get_handler(), &callers_handler); }

  int square_of_three(int outputs = 1) {
    float three = 3;
    return my_ai_hw_conv2dnchw(&three, &three, &result, outputs, 1, 1, 1, 1, 1);
  }

  float result = -1;
};

TEST_F(CApiBesideSystemc, ACallIsRefusedAndTheCallersModelStillRuns) {
  sc_core::sc_signal<int> signal("signal");
  testing::internal::CaptureStderr();
  EXPECT_EQ(square_of_three(), -1);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("has a model already"));
  EXPECT_EQ(result, -1);
  EXPECT_EQ(sc_core::sc_get_top_level_objects().size(), 1);
  signal.write(7);
  sc_core::sc_start(1, sc_core::SC_NS);
  EXPECT_EQ(signal.read(), 7);
}

TEST_F(CApiBesideSystemc, BadArgumentsLeaveTheKernelEmpty) {
  EXPECT_EQ(square_of_three(0), -1);
  EXPECT_TRUE(sc_core::sc_get_top_level_objects().empty());
}

TEST_F(CApiBesideSystemc, ACallThatRunsGivesTheHandlerBackToo) {
  EXPECT_EQ(square_of_three(), 0);
  EXPECT_EQ(result, 9);
}

}  // namespace
