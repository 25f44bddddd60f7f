// In any order of layers, an application gets the code that it would get without ours.
#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

const std::string trial_layer = BUILD_FOLDER "/libexec/clkiln-trial-layer.so";
const std::string one_unless_defined = "#ifndef V\n#define V 1\n#endif\n" + writes_v;
const Script builds_two_programs{{"result", one_unless_defined, ""},
                                 {"result", "enum { another };\n" + one_unless_defined, ""}};

class OtherLayers : public OnEachDriver {
 protected:
  Ran with_layer_below(const Strings& variables) {
    return layered(builds_two_programs,
                   joined(variables, {fmt::format("OPENCL_LAYERS={}:{}:{}", counting_layer, trial_layer, layer_file)}));
  }
  std::string without_ours(const Strings& variables) {
    return execute(application(builds_two_programs), joined(variables, {"OPENCL_LAYERS=" + trial_layer})).output;
  }
};
ON_EACH_DRIVER(OtherLayers);

TEST_P(OtherLayers, OneBelowThatChangesBuildsIsNeitherSkippedNorStored) {
  const std::string plain = layered(builds_two_programs).output;
  for (const Strings& change : {Strings{"TRIAL_LAYER_OPTIONS=-DV=2"}, {"TRIAL_LAYER_SOURCE=#define V 3\n"}}) {
    const std::string expected = without_ours(change);
    ASSERT_NE(expected, plain);
    for (int run = 0; run < 2; ++run) EXPECT_EQ(with_layer_below(change).output, expected) << change[0];
  }
  EXPECT_EQ(counters().bypassed, 8);
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 2U);
  EXPECT_EQ(layered(builds_two_programs).output, plain);
}

TEST_P(OtherLayers, OneBelowThatChangesNothingHitsUntilItIsSetUpOtherwise) {
  with_layer_below({});
  EXPECT_EQ(with_layer_below({}).compiles, 0U) << clkiln({"explain"}).output;
  EXPECT_EQ(with_layer_below({"TRIAL_LAYER_OPTIONS=-DV=2"}).output, without_ours({"TRIAL_LAYER_OPTIONS=-DV=2"}));
}

TEST_P(OtherLayers, OneBelowAddsItsOptionsToNoneAsItDoesWithoutOurs) {
  write("v.h", "#define V 7");
  const Strings arguments = application(
      {{"source", "p", "#include \"" + path("v.h") + "\"\n" + writes_v}, {"build", "p", ""}, {"queries", "p"}});
  const std::string more = "TRIAL_LAYER_OPTIONS=-DW";
  EXPECT_EQ(execute(arguments, {more, fmt::format("OPENCL_LAYERS={}:{}", trial_layer, layer_file)}).output,
            execute(arguments, {more, "OPENCL_LAYERS=" + trial_layer}).output);
}

TEST_P(OtherLayers, OneBelowThatAddsOptionsLeavesAProgramItsKernelsAfterACompileForOneDevice) {
  if (driver().two_devices.empty()) GTEST_SKIP() << "this driver has one device";
  variables_ = joined(variables_, driver().two_devices);
  const Strings arguments = application({{"context", "2"},
                                         {"source", "p", writes_v},
                                         {"build", "p", ""},
                                         {"devices", "0"},
                                         {"compile", "p", ""},
                                         {"run", "p"}});
  const std::string more = "TRIAL_LAYER_OPTIONS=-DV=7";
  EXPECT_EQ(execute(arguments, {more, fmt::format("OPENCL_LAYERS={}:{}", trial_layer, layer_file)}).output,
            execute(arguments, {more, "OPENCL_LAYERS=" + trial_layer}).output);
}

using LayerOrder = Machine;

TEST_F(LayerOrder, OfTwoInstalledCopiesOnlyOneTakesEachBuild) {
  write("copy/lib/libclkiln.so", read_file(layer_file));
  const std::string layers =
      fmt::format("OPENCL_LAYERS={}:{}:{}", layer_file, counting_layer, path("copy/lib/libclkiln.so"));
  for (int run = 0; run < 2; ++run) EXPECT_EQ(layered(Script{{"result", writes_7, ""}}, {layers}).output, "result 7\n");
  EXPECT_EQ(counters().misses, 1);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_EQ(counters().bypassed, 0);
}

TEST_F(LayerOrder, RunPutsOursBelowTheOthersWhereItCachesWhatTheyMake) {
  const Strings other{"OPENCL_LAYERS=" + trial_layer, "TRIAL_LAYER_OPTIONS=-DV=2"};
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(clkiln(joined({"run", "--"}, application(builds_two_programs)), other).output, "result 2\nresult 2\n");
  EXPECT_EQ(counters().hits, 2);
  EXPECT_EQ(layered(builds_two_programs).output, "result 1\nresult 1\n");
}

TEST_F(LayerOrder, AChildOfTheApplicationKeepsTheOtherLayer) {
  const Ran ran =
      clkiln(joined({"run", "--"}, application({{"shell", "echo $OPENCL_LAYERS"}})), {"OPENCL_LAYERS=" + trial_layer});
  EXPECT_THAT(ran.output, StartsWith(layer_file + ":" + trial_layer + "\n"));
}

TEST_F(LayerOrder, OurOwnCommandsCompileWithoutAnyLayer) {
  layered(builds_two_programs, rusticl().variables);
  EXPECT_EQ(clkiln({"warm"}, {"OPENCL_LAYERS=" + trial_layer, "TRIAL_LAYER_OPTIONS=-DV=2"}).status, 0);
  write("k.cl", writes_v);
  EXPECT_EQ(clkiln({"build", "k.cl"}, {"OPENCL_LAYERS=" + trial_layer, "TRIAL_LAYER_OPTIONS=-DV=2"}).status, 1);
  const Ran ran = layered(builds_two_programs);
  EXPECT_EQ(ran.output, "result 1\nresult 1\n");
  EXPECT_EQ(ran.compiles, 0U);
}

}  // namespace
}  // namespace clkiln
