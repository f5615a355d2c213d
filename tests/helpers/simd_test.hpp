#pragma once

#include <gtest/gtest.h>

// Before Highway, as in the kernels.
#include <hwy/targets.h>

namespace tilesim::test {

/// Runs a test once for each instruction set that this computer has.
class OnEveryTarget : public testing::TestWithParam<int64_t> {
 public:
  static auto targets() { return testing::ValuesIn(hwy::SupportedAndGeneratedTargets()); }
  static std::string name(const testing::TestParamInfo<int64_t>& info) { return hwy::TargetName(info.param); }

 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace tilesim::test
