// Short processes that follow each other on PoCL leave their first builds to a worker that has started its compiler.
#include "runtime/jobs/side_builds.h"
#include "runtime/support/os/resources.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class ShortProcesses : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
    variables_.push_back("HOME=" + path("home-common"));
  }
  static Script building(int value) { return {{"result", writes_v, fmt::format("-DV={}", value)}}; }
  /// However slow the machine is, it comes right after the one before.
  Ran next(const Strings& command, Strings variables = {}) {
    pretend_recent_first_build(cache());
    variables.push_back(fmt::format("OPENCL_LAYERS={}:{}", counting_layer, layer_file));
    return execute(command, variables);
  }
  Ran next(int value, const Strings& variables = {}) {
    Ran ran = next(application(building(value)), variables);
    expect_result(ran, value);
    return ran;
  }
};

TEST_F(ShortProcesses, TheFirstCompilesForItselfAndAWorkerCompilesForTheOthers) {
  EXPECT_EQ(next(1).compiles, 1U);
  EXPECT_EQ(execute({"sh", "-c", lists_side_workers()}).output, "");
  EXPECT_EQ(next(2).compiles, 0U);
  EXPECT_EQ(next(3).compiles, 0U);
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, AllOf(HasSubstr("miss"), HasSubstr("a worker compiled it")));
  EXPECT_EQ(counters().misses, 3);
  EXPECT_THAT(clkiln({"verify", "--rebuild"}).output, HasSubstr("3 entries rebuilt and equal"));

  const Script failing{{"source", "p", "kernel void k() { unknown(); }"}, {"build", "p", ""}, {"queries", "p"}};
  EXPECT_EQ(next(application(failing)).output, bare(application(failing)).output);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(ShortProcesses, NoWorkerServesAProcessThatIsSetUpDifferentlyOrMayHaveNone) {
  next(1);
  EXPECT_EQ(next(2, {"CLKILN_BUILD_AHEAD=off"}).compiles, 1U);
  EXPECT_EQ(next(3, {"POCL_EXTRA_BUILD_FLAGS=-DOTHER"}).compiles, 1U);
  for (const int value : {4, 5}) EXPECT_EQ(next(joined({"taskset", "1"}, application(building(value)))).compiles, 1U);
}

TEST_F(ShortProcesses, AWorkerThatIsStoppedOrKilledCostsOnlyTime) {
  next(1);
  next(2);
  const auto signal_workers = [&](const std::string& signal) {
    return execute({"sh", "-c", fmt::format("{} | xargs -r kill -{}", lists_side_workers(), signal)});
  };
  signal_workers("STOP");
  next(3);
  signal_workers("KILL");
  next(4);
  EXPECT_EQ(counters().errors, 0);
}

}  // namespace
}  // namespace clkiln
