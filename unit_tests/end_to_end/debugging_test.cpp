// Changing an application's builds from outside, and looking into them.
#include "runtime/drivers/binaries.h"
#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

const std::string example_debugger = "CLKILN_DEBUGGER=" BUILD_FOLDER "/lib/libexample_debugger.so";
const std::string zero_unless_v = "#ifndef V\n#define V 0\n#endif\n" + writes_v;

using Rewriting = Machine;
using Debugging = Machine;
using IntelDebugging = OnIntelGpu;
using Reports = OnEachDriver;
ON_EACH_DRIVER(Reports);

TEST_F(Rewriting, AnAddedOptionActsUnseenAndTheOldResultComesBackFromTheCache) {
  const Script script{{"source", "p", zero_unless_v}, {"build", "p", "-w"}, {"queries", "p"}, {"run", "p"}};
  const std::string plain = layered(script).output;
  EXPECT_EQ(layered(script, {"CLKILN_ADD_OPTIONS=-DV=5"}).output, replace_all(plain, "result 0", "result 5"));
  const Ran again = layered(script);
  EXPECT_EQ(again.output, plain);
  EXPECT_EQ(again.compiles, 0U);
}

TEST_F(Rewriting, RulesMatchAndALinkGetsNoDefines) {
  write("config/clkiln/config.toml",
        "remove_options = \"-DV\"\n[[rule]]\napplication = \"scripted_*\"\nsource = \"ifndef\"\nadd_options = "
        "[\"-DV=3\", \"-cl-intel-gtpin-rera\"]\n"
        "[[rule]]\ndevice = \"no such\"\nadd_options = \"-bad\"\n[[rule]]\nadd_options = \"-D'\"\n");
  const Ran ran =
      layered(Script{{"source", "a", zero_unless_v}, {"compile", "a", "-D V=1"}, {"link", "p", "", "a"}, {"run", "p"}},
              {"XDG_CONFIG_HOME=" + path("config"), "CLKILN_LOG=" + path("log")});
  expect_result(ran, 3);
  EXPECT_THAT(ran.errors, HasSubstr("add_options: a quote is not closed"));
  EXPECT_THAT(split(read_file("log"), "\n"),
              ElementsAre(AllOf(HasSubstr("gtpin-rera is dropped"), testing::EndsWith("options: -DV=3")),
                          testing::EndsWith("options: ")));
}

TEST_F(Rewriting, AnEditedSourceIsBuiltInThePlaceOfTheApplications) {
  variables_.push_back("CLKILN_SOURCE_DIR=" + path("my sources"));
  const Script script{{"source", "p", writes_7}, {"build", "p", ""}, {"queries", "p"}, {"run", "p"}};
  const std::string plain = layered(script).output;
  const std::string file = path("my sources/" + list_folder("my sources").at(0));
  EXPECT_EQ(read_file(file), writes_7);
  write(file, "\xef\xbb\xbf#define V 8\r\n" + writes_v);
  for (int run = 0; run < 2; ++run) EXPECT_EQ(layered(script).output, replace_all(plain, "result 7", "result 8"));
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("built from the edited " + file));
  write(file, "\nnonsense");
  EXPECT_THAT(layered(script).output, AllOf(StartsWith("code -11"), HasSubstr(file + ":2:"), HasSubstr("no kernel")));
}

TEST_F(Debugging, GdbStopsInAKernelOnTheMissAndOnTheHit) {
  variables_.push_back("CLKILN_CACHE_DIR=" + path("a \"cache\""));
  Strings command{"debug", "-batch", "-ex",         "break k", "-ex",      "run", "-ex",
                  "next",  "-ex",    "print twice", "-ex",     "continue", "--"};
  std::ranges::copy(application({{"result",
                                  "\xef\xbb\xbf\n#line 70 \"/the/makers/machine.cl\"\nkernel void k(global int* out) "
                                  "{\n  int twice = *out * 2;\n  *out = twice + 1;\n}\n",
                                  ""}}),
                    std::back_inserter(command));
  for (const int hits : {0, 1}) {
    const Ran ran = clkiln(command);
    EXPECT_THAT(ran.output,
                AllOf(HasSubstr("4\t  int twice = *out * 2;"), HasSubstr("$1 = -2"), HasSubstr("result -1")))
        << ran.errors;
    EXPECT_EQ(read_counters(CacheFolder(path("a \"cache\""))).hits, hits);
    clkiln({"flush"});
  }
}

TEST_F(Debugging, APlugInThatCannotBeUsedGivesOneLine) {
  for (const auto& [setting, cause] : {std::pair<std::string, std::string>{"CLKILN_DEBUGGER=/none.so", "/none.so"},
                                       {"CLKILN_DEBUGGER=" + counting_layer, "lacks the function"},
                                       {example_debugger, "init failed"}}) {
    const Ran ran =
        layered(Script{{"result", writes_7, ""}, {"result", writes_7, ""}}, {setting, "EXAMPLE_INIT_FAILS=1"});
    expect_result(ran, 7);
    EXPECT_THAT(split(ran.errors, "\n"), ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(Debugging, ADriverThatRefusesDebugInformationStillBuilds) {
  Strings variables = rusticl().variables;
  variables.insert(variables.end(), {"CLKILN_DEBUG=on", "CLKILN_LOG=-"});
  const Ran ran = layered(Script{{"result", writes_7, ""}}, variables);
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, HasSubstr("-g is left out"));
}

TEST_F(IntelDebugging, ThePlugInGetsSourceIsaAndDwarfOnAHitAsOnAMiss) {
  for (const std::string name : {"/some where/mine.cl", "/it's/mine.cl"}) {
    const Strings variables{example_debugger, "EXAMPLE_SOURCE_NAME=" + name};
    const Script script{{"source", "p", writes_7},
                        {"build", "p", ""},
                        {"save", "p", "p.bin"},
                        {"load", "q", "p.bin"},
                        {"build", "q", ""}};
    const Ran miss = layered(script, variables);
    const auto kernel = testing::MatchesRegex("debugger: kernel k, [1-9][0-9]+ bytes of ISA, [1-9][0-9]+ of DWARF");
    EXPECT_THAT(split(miss.output, "\n"), ElementsAre(HasSubstr("new device"), HasSubstr("source of"), kernel, "code 0",
                                                      "binaries some", kernel, "code 0", HasSubstr("device gone")));
    EXPECT_THAT(execute({"readelf", "--debug-dump=rawline", "kernel.elf"}).output, HasSubstr("mine.cl"));
    EXPECT_EQ(layered(script, variables).output, miss.output);
  }
  EXPECT_EQ(counters().hits, 2);
}

TEST_F(IntelDebugging, TheBuiltInDebuggerKeepsSourceAndDwarfAlsoForALink) {
  layered(Script{{"result", writes_7, ""}, {"source", "a", writes_7}, {"compile", "a", ""}, {"link", "p", "", "a"}},
          {"CLKILN_DEBUG=on"});
  const std::string stem = stable_name(writes_7);
  EXPECT_THAT(list_folder(cache().path(Part::sources)),
              ElementsAre(stem + ".cl", stem + ".k.elf", testing::EndsWith(".k.elf")));
}

TEST_F(IntelDebugging, TheGtpinOptionsHaveTheEffectThatTheyHaveOnTheDriver) {
  const auto script_with = [](const std::string& options) {
    return Script{
        {"file", "p", SOURCE_FOLDER "/benchmarks/kernel.cl"}, {"build", "p", options}, {"save", "p", "p.bin"}};
  };
  const auto parts_with = [&](const std::string& options) {
    bare(application(script_with(options)));
    return comparable_parts(read_file("p.bin"));
  };
  const auto plain = parts_with("");
  for (const std::string options : {"-cl-intel-gtpin-rera", "-ze-gtpin-grf-info -ze-gtpin-scratch-area-size 64"}) {
    if (!is_recent() && options.starts_with("-ze")) continue;
    const auto theirs = parts_with(options);
    EXPECT_TRUE(theirs != plain || (is_recent() && options.ends_with("rera"))) << options;  // which has lost its effect
    EXPECT_EQ(layered(script_with(""), {"CLKILN_COMPILER=igc", "CLKILN_ADD_OPTIONS=" + options}).compiles, 0U);
    EXPECT_TRUE(comparable_parts(read_file("p.bin")) == theirs) << options;
  }
}

TEST_P(Reports, OnlyAFailureOrALogIsReportedOnHitsToo) {
  variables_.push_back("CLKILN_REPORT_DIR=" + path("reports"));
  const auto leaves_log = [&](const Script& script) {
    return !contains(bare(application(script)).output, "build 1183 \n");
  };
  const Script clean{{"source", "p", writes_7}, {"build", "p", ""}, {"queries", "p"}};
  layered(clean);
  EXPECT_EQ(list_folder("reports").size(), leaves_log(clean) ? 1U : 0U);
  remove_tree("reports");
  layered(Script{{"source", "p", "// \x1b[2J\n// one", " line\nwrong\n"}, {"build", "p", "-DA"}},
          {"CLKILN_ADD_OPTIONS=-DB"});
  EXPECT_THAT(read_file("reports/" + list_folder("reports").at(0)),
              AllOf(HasSubstr("CL_BUILD_PROGRAM_FAILURE (-11)"), HasSubstr("as given: -DA\n"),
                    HasSubstr("as used:  -DA -DB\n"), HasSubstr(":3:"),
                    HasSubstr("== source 2 of 2 ==\n    2 |  line\n    3 | wrong\n"), Not(HasSubstr("\x1b"))));
  const Script warns{{"source", "p", "#warning w\n" + writes_7}, {"build", "p", ""}, {"queries", "p"}};

  for (int run = 0; run < 2; ++run) layered(warns);
  EXPECT_EQ(list_folder("reports").size(), leaves_log(warns) ? 3U : 1U);
}

}  // namespace
}  // namespace clkiln
