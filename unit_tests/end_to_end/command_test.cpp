#include <csignal>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Cli : public Machine {
 protected:
  Ran run(Strings arguments, const Strings& variables = {}) {
    arguments.insert(arguments.begin(), {"run", "--"});
    return clkiln(arguments, variables);
  }
  const Strings seven_ = application({{"result", writes_7, ""}});
};

TEST_F(Cli, RunStoresBeforeItReturnsAndKeepsOtherLayers) {
  const Ran first = run(seven_, {"OPENCL_LAYERS=" + counting_layer});
  expect_result(first, 7);
  EXPECT_EQ(first.errors, "");
  EXPECT_EQ(first.compiles, 1U);
  EXPECT_EQ(layered(seven_).compiles, 0U);
  EXPECT_THAT(clkiln({"stats", "--json"}).output,
              AllOf(HasSubstr("\"hits\": 1,"), HasSubstr("\"misses\": 1,"), HasSubstr("\"entries\": 1,")));
  EXPECT_THAT(clkiln({"list"}).output, HasSubstr("scripted_application  build  k"));
  clkiln({"stats", "--zero"});
  EXPECT_EQ(counters().hits, 0);
}

TEST_F(Cli, AnApplicationThatEndsAbruptlyHasStoredItsLaunchCode) {
  execute(application({{"source", "p", writes_7}, {"build", "p", ""}, {"run", "p"}, {"end-abruptly"}}),
          {"OPENCL_LAYERS=" + layer_file});
  EXPECT_THAT(launches_on_record(), ElementsAre(StartsWith("k/")));
}

TEST_F(Cli, AHitNeedsNoCompileEvenForTheLaunch) {
  run(seven_);
  const Ran ran = layered(seven_, {"POCL_DEBUG=llvm"});
  expect_result(ran, 7);
  EXPECT_THAT(execute(seven_, {"POCL_DEBUG=llvm"}).errors, HasSubstr("llvm_codegen"));
  EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));
}

TEST_F(Cli, RunsOnFreshMachinesConvergeOnCompilingNothing) {
  const Script linked{{"source", "a", writes_7}, {"compile", "a", ""}, {"link", "p", "", "a"}};
  layered(linked);
  for (const bool releases : {true, false}) {
    Script script = linked;
    script.push_back({"run", "p", "8", releases ? "2" : "4"});
    if (releases) script.push_back({"release", "p"});
    EXPECT_THAT(layered(script, {"POCL_DEBUG=llvm"}).errors, HasSubstr("llvm_codegen"));
    const Ran ran = execute(application(script), {"POCL_DEBUG=llvm", "OPENCL_LAYERS=" + layer_file});
    expect_result(ran, 7);
    EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));
    EXPECT_THAT(list_folder(cache().path(Part::spool)), IsEmpty());
  }
}

TEST_F(Cli, RunPassesOnStatusAndSignalsAndSaysWhenTheLayerNeverLoaded) {
  const Ran ran = run({"sh", "-c", "exit 42"});
  EXPECT_EQ(ran.status, 42);
  EXPECT_THAT(ran.errors, HasSubstr("never loaded"));
  EXPECT_EQ(run({"sh", "-c", "kill -SEGV $$"}).status, 128 + SIGSEGV);
  EXPECT_EQ(run({"sh", "-c", "trap 'exit 9' TERM; kill $PPID; while :; do sleep 0.01; done"}).status, 9);
  EXPECT_EQ(run({"no such program"}).status, 127);
  EXPECT_EQ(clkiln({"run", "echo", "-n", "a", "--", "b"}).output, "a -- b");
}

TEST_F(Cli, RunGetsPastALoaderThatIgnoresLayers) {
  const Strings deaf{"LD_LIBRARY_PATH=" BUILD_FOLDER "/deaf"};
  EXPECT_NE(execute(seven_, deaf).status, 0);
  expect_result(run(seven_, deaf), 7);
  EXPECT_EQ(counters().misses, 1);
}

TEST_F(Cli, EnvPrintsTextThatAShellLeavesAlone) {
  const Ran ran = execute({"sh", "-c", R"sh(eval "$("$0" env)"; echo "$OPENCL_LAYERS")sh", clkiln_path},
                          {"OPENCL_LAYERS=/it's $(here).so"});
  EXPECT_EQ(ran.output, real_path(layer_file) + ":/it's $(here).so\n");
}

TEST_F(Cli, TrimKeepsTheRecentlyUsedAndClearOnlyRemovesWhatIsOurs) {
  const Strings one = application({{"result", writes_v, "-DV=1"}});
  for (const Strings& program : {one, seven_, one}) run(program);
  const uint64_t room = stored_files(cache(), Part::entries).at(0).bytes + 100;
  EXPECT_THAT(clkiln({"trim", std::to_string(room)}).output, StartsWith("1 entries removed"));
  EXPECT_EQ(layered(one).compiles, 0U);
  write("cache/sources/notes.cl", "mine");
  layered(one, {"CLKILN_DEBUG=on"});
  EXPECT_THAT(list_folder("cache/sources"), testing::SizeIs(2));
  clkiln({"clear"});
  EXPECT_THAT(list_folder("cache/sources"), ElementsAre("notes.cl"));
  EXPECT_EQ(measure_usage(cache()).entries, 0U);
  EXPECT_EQ(read_file("cache/sources/notes.cl"), "mine");
}

TEST_F(Cli, TheLogHasOneLineForEachBuild) {
  layered(Script{{"result", writes_v, "-DV=1"}, {"result", writes_v, "-DW"}}, {"CLKILN_LOG=" + path("log")});
  EXPECT_THAT(split(read_file("log"), "\n"),
              ElementsAre(AllOf(HasSubstr("miss"), HasSubstr("first build"), HasSubstr("-DV=1")),
                          HasSubstr("CL_BUILD_PROGRAM_FAILURE")));
}

TEST_F(Cli, ConfigShowsOriginsAndWrongUsageIsStatus2) {
  write("config/clkiln/config.toml", "max_size = \"1G\"\nmode = \"off\"\n");
  const Ran ran = clkiln({"config"}, {"XDG_CONFIG_HOME=" + path("config"), "CLKILN_MODE=readonly"});
  EXPECT_THAT(ran.output, AllOf(testing::ContainsRegex("max_size = \"1G\" +# .*config.toml"),
                                testing::ContainsRegex("mode = \"readonly\" +# CLKILN_MODE")));
  for (const Strings& wrong :
       {Strings{}, {"frob"}, {"run"}, {"stats", "--nope"}, {"trim", "lots"}, {"flush", "--timeout", "x"}}) {
    EXPECT_EQ(clkiln(wrong).status, 2) << join(wrong, " ");
  }
}

using Help = Machine;

TEST_F(Help, PutsEachCommandUnderWhatItIsFor) {
  const std::string help = clkiln({"--help"}).output;
  const auto heading_of = [&](const std::string& command) {
    const Strings lines = split(help, "\n");
    for (size_t i = 1; i < lines.size(); ++i) {
      if (lines[i - 1].ends_with(':') && contains(lines[i] + " ", " " + command + " "))
        return split(lines[i - 1], ":")[0];
    }
    return std::string();
  };
  EXPECT_EQ(heading_of("verify"), "Keep the cache in order");
  EXPECT_EQ(heading_of("diff"), "Work on kernels");
  EXPECT_EQ(heading_of("audit"), "Check clkiln on this machine's drivers");
  EXPECT_EQ(heading_of("compare"), heading_of("audit"));
}

TEST_F(Help, FitsOneScreenAndAnErrorLeadsToTheHelpOfItsCommand) {
  const std::string help = clkiln({"--help"}).output;
  EXPECT_LE(std::ranges::count(help, '\n'), 23);
  for (const std::string& line : split(help, "\n")) EXPECT_LE(line.size(), 80U) << line;
  EXPECT_THAT(clkiln({"config", "--help"}).output, HasSubstr("CLKILN_MAX_SIZE"));
  EXPECT_THAT(clkiln({"trim", "--nope"}).errors, HasSubstr("(see clkiln trim --help)"));
}

}  // namespace
}  // namespace clkiln
