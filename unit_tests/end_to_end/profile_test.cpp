// clkiln run --profile.
#include <nlohmann/json.hpp>

#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using KernelProfile = OnEachDriver;
ON_EACH_DRIVER(KernelProfile);
using KernelProfileOnPocl = Machine;

TEST_P(KernelProfile, EachLaunchIsCountedAndTheApplicationSeesNoDifference) {
  const Strings script = application(
      {{"source", "p", writes_7}, {"build", "p", ""}, {"run", "p"}, {"run", "p"}, {"build", "p", ""}, {"run", "p"}});
  const Ran ran = clkiln(joined({"run", "--profile", "--stats-file=stats", "--"}, script));
  EXPECT_EQ(ran.output, layered(script).output);
  int launches = 0;
  const auto stats = nlohmann::json::parse(read_file("stats"));
  for (const auto& kernel : stats["kernels"]) launches += kernel["name"] == "k" ? kernel["launches"].get<int>() : 100;
  EXPECT_EQ(launches, driver().lists_devices ? 3 : 0) << ran.errors;
}

TEST_F(KernelProfileOnPocl, TimesAreThoseOfTheEventsAndAQueueWithoutProfilingStaysSo) {
  NEEDS(execute({"/usr/bin/python3", "-c", "import pyopencl"}).status == 0, "PyOpenCL");
  const Strings python{"/usr/bin/python3", "-c", R"(
import pyopencl as cl
context = cl.create_some_context(False)
program = cl.Program(context, "kernel void timed() {} kernel void plain() {}").build()
plain, timed = cl.CommandQueue(context), cl.CommandQueue(context, properties=2)
events = [program.timed(timed, (1,), (1,)) for _ in range(100)]
cl.wait_for_events(events)
open("sum", "w").write(str(sum(event.profile.end - event.profile.start for event in events)))
event = program.plain(plain, (1,), (1,))
event.wait()
try:
    print(event.profile.end)
except cl.Error as error:
    print(error.code, plain.properties, timed.properties)
)"};
  const Strings command = joined({"run", "--profile", "--stats-file=stats", "--"}, python);
  const Ran first = clkiln(command);
  EXPECT_EQ(first.output, "-7 0 2\n");
  std::map<std::string, nlohmann::json> kernels;
  const auto stats = nlohmann::json::parse(read_file("stats"));
  for (const auto& kernel : stats["kernels"]) kernels[kernel["name"]] = kernel;
  EXPECT_EQ(kernels["timed"]["timed_launches"], 100);
  EXPECT_EQ(kernels["timed"]["total_ns"].dump(), read_file("sum"));
  EXPECT_EQ(kernels["plain"]["timed_launches"], 1);
  EXPECT_THAT(clkiln({"inspect", kernels["plain"]["key"]}).output, HasSubstr("kernel timed"));

  const auto tells_change = testing::ContainsRegex("\ntimed +1/1 +100 [^\n]* ([-+][0-9]+ %|not clear)");
  EXPECT_THAT(first.errors, Not(tells_change));
  EXPECT_THAT(clkiln(command).errors, tells_change);
  clkiln({"report", "-o", "page.html"});
  EXPECT_THAT(read_file("page.html"), AllOf(HasSubstr("Kernel times of python3"), HasSubstr("100 launches of")));
}

TEST_F(KernelProfileOnPocl, VariantsAreToldApartAndATraceHasBuildsWaitsAndLaunches) {
  const Strings script = application({{"result", writes_v, "-DV=1 -DSAME"}, {"result", writes_v, "-DV=2 -DSAME"}});
  const Ran ran = clkiln(joined({"run", "--profile", "--trace", "trace.json", "--"}, script));
  EXPECT_THAT(ran.errors, AllOf(HasSubstr(" -DV=1\n"), HasSubstr(" -DV=2\n"), Not(HasSubstr("SAME"))));
  std::map<std::string, std::vector<double>> starts;
  const auto trace = nlohmann::json::parse(read_file("trace.json"));
  for (const auto& item : trace["traceEvents"]) {
    if (item["ph"] == "X") starts[item["name"]].push_back(item["ts"]);
  }
  EXPECT_EQ(starts["clFinish"].size(), 2U);
  EXPECT_TRUE(std::ranges::is_sorted(
      std::array{starts["build k"].at(0), starts["k"].at(0), starts["build k"].at(1), starts["k"].at(1)}));
}

}  // namespace
}  // namespace clkiln
