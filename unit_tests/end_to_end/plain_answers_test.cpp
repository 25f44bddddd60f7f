// The command's names, causes and advice are true, and what it suggests works.
#include <nlohmann/json.hpp>

#include "tools/lib/upkeep/all_uses.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class PlainAnswers : public Machine {
 protected:
  nlohmann::json json_of(const Strings& arguments) { return nlohmann::json::parse(clkiln(arguments).output); }
  nlohmann::json latest_miss() { return json_of({"explain", "--json", "--outcome", "miss", "-n", "1"}).at(0); }
  std::string summary_of(const Script& script, const Strings& variables = {}) {
    return clkiln(joined({"run", "--summary", "--"}, application(script)), variables).errors;
  }
};

class QuickAnswers : public PlainAnswers {
 protected:
  TestDriver driver() const override { return rusticl(); }
};

Strings building(const std::string& source) { return {"result", source, ""}; }
std::string with_kernel(const std::string& name) { return writes_7 + "kernel void " + name + "(global int* a) {}\n"; }

TEST_F(QuickAnswers, AProgramHasOneNameEverywhereAndARenamedFileStillServes) {
  const Strings saving{"CLKILN_SOURCE_DIR=" + path("src")};
  layered(Script{building(with_kernel("blur"))}, saving);
  EXPECT_EQ(latest_miss().at("program"), "k..blur");
  EXPECT_EQ(json_of({"list", "--json"}).at(0).at("program"), "k..blur");
  clkiln({"report", "-o", "page.html"});
  EXPECT_THAT(read_file("page.html"), HasSubstr("<td>k..blur<"));
  const std::string file = list_folder("src").at(0);
  ASSERT_THAT(file, StartsWith("k..blur-"));

  remove_file("src/" + file);
  write("src/k" + file.substr(file.find('-')), replace_all(with_kernel("blur"), "7", "8"));
  expect_result(layered(Script{building(with_kernel("blur"))}, saving), 8);
  EXPECT_EQ(latest_miss().at("program"), "k..blur");
}

TEST_F(QuickAnswers, ANewProgramIsNotChangedAndAnAppendedKernelIs) {
  const Strings blur = building(with_kernel("blur"));
  layered(Script{blur});
  layered(Script{building(with_kernel("blur") + "kernel void more(global int* a) {}\n")});
  EXPECT_EQ(latest_miss().at("cause"), "the source changed");
  layered(Script{building(with_kernel("sharpen"))});
  EXPECT_EQ(latest_miss().at("cause"), "first build");

  const Strings variant = building(writes_7 + "enum { wide };");
  clkiln({"clear"});
  layered(Script{building(writes_7)});
  layered(Script{building(writes_7), variant});
  EXPECT_EQ(latest_miss().at("cause"), "first build");
}

TEST_F(QuickAnswers, ABuildThatFailsAgainIsSaidToBeThatAndTheSuggestedDiffWorks) {
  const Script failing{{"source", "p", replace_all(writes_7, "7", "no_such_name")}, {"build", "p", ""}};
  layered(Script{building(writes_7)});
  layered(failing);
  const std::string reason = latest_miss().at("reason");
  EXPECT_THAT(reason, Not(HasSubstr("changed")));
  const Strings words = split(reason.substr(reason.find("diff ")), " ;");
  EXPECT_THAT(clkiln({words.at(0), words.at(1), words.at(2)}).output, HasSubstr("+#define V no_such_name"));
  layered(failing);
  EXPECT_EQ(latest_miss().at("cause"), "it failed before");
}

TEST_F(PlainAnswers, TimeCompilingIncludesTheCodeForLaunches) {
  clkiln(joined({"run", "--stats-file", "run.json", "--"}, application({building(writes_7)})));
  const std::vector<Event> events = read_journal(cache()).recent;
  const auto late = std::ranges::find_if(events, &Event::is_late_compile);
  ASSERT_NE(late, events.end());
  const int64_t whole = (events.at(0).duration + late->duration) / 1ms;
  EXPECT_EQ(nlohmann::json::parse(read_file("run.json")).at("compile_ms"), whole);
  EXPECT_EQ(json_of({"stats", "--json"}).at("compile_ms"), whole);
  EXPECT_EQ(latest_miss().at("duration_ms").get<int64_t>(), whole);
  EXPECT_EQ(json_of({"list", "--json"}).at(0).at("build_ms"),
            (latest_entry().build_time + all_uses(cache()).at(0).use.time_of_pieces()) / 1ms);
}

TEST_F(QuickAnswers, TheSummaryOfAFirstRunClaimsNoSavingAndThatOfAHitIsOneLine) {
  EXPECT_THAT(summary_of({building(writes_7)}),
              AllOf(StartsWith("clkiln: 0 of 1 build came from the cache; compiling took"), Not(HasSubstr("saved"))));
  EXPECT_THAT(summary_of({building(writes_7)}),
              testing::MatchesRegex("clkiln: 1 of 1 build came from the cache[^\n]*\n"));
}

TEST_F(PlainAnswers, TheSummaryAdvisesAgainstPyOpenClsOwnCacheAndThatHelps) {
  NEEDS(execute({"/usr/bin/python3", "-c", "import pyopencl"}).status == 0, "PyOpenCL");
  std::string source;
  for (int i = 0; i < 12; ++i)
    source += fmt::format("kernel void k{0}(global float* a) {{ *a = sin(*a) + {0}; }}\n", i);
  const Strings run{"run", "--summary",
                    "--",  "/usr/bin/python3",
                    "-c",  "import sys, pyopencl as cl; cl.Program(cl.create_some_context(False), sys.argv[1]).build()",
                    source};
  EXPECT_THAT(clkiln(run).errors, HasSubstr("Turn it off with `PYOPENCL_NO_CACHE=1`"));
  EXPECT_EQ(std::ranges::count_if(read_journal(cache()).recent, &Event::is_late_compile), 1);
  clkiln({"clear"});
  EXPECT_THAT(clkiln(run, {"PYOPENCL_NO_CACHE=1"}).errors, Not(HasSubstr("went into")));
  EXPECT_THAT(clkiln({"explain"}).output, Not(HasSubstr("for its binary")));
}

TEST_F(QuickAnswers, AReplaysVariantsLeaveAKernelsNameToItsApplication) {
  write("edited.cl", writes_7 + "enum { edited };");
  clkiln(joined({"run", "--capture", "k", "--"}, application({building(writes_7)})));
  clkiln({"replay", "captures/k-1", "--source", "edited.cl", "--rounds", "1"}, {"CLKILN_SOURCE_DIR=" + path("src")});
  ASSERT_GT(json_of({"list", "--json"}).size(), 1U);
  EXPECT_EQ(clkiln({"inspect", "k"}).status, 0);
  EXPECT_FALSE(exists("src"));
}

TEST_F(PlainAnswers, TheSummaryAdvisesOnAWarningAndOnASourceThatKeepsChanging) {
  const std::string warns = "#warning old\n" + writes_7;
  layered(Script{building(warns)});
  EXPECT_THAT(summary_of({building("// new\n" + warns)}, {"CLKILN_BUILD_AHEAD=off"}),
              HasSubstr("a compiler warning, such as k."));
  const auto with_value = [&](int value) {
    return summary_of({building(fmt::format("#define V {}\n{}", value, writes_v))}, {"CLKILN_BUILD_AHEAD=off"});
  };
  EXPECT_THAT(with_value(1), Not(HasSubstr("keep changing")));
  EXPECT_THAT(with_value(2), HasSubstr("sources that keep changing, such as k."));
}

TEST_F(QuickAnswers, LinesFitTheTerminalAndCommandsStayWhole) {
  NEEDS(!lacks("script"), "script");
  layered(Script{building(writes_7)});
  const std::string run =
      as_command(joined({clkiln_path, "run", "--summary", "--"}, application({building(writes_7 + "enum { a };")})));
  const std::string line = fmt::format("stty cols 60; {0} >/dev/null; {1} explain; {1} list", run, clkiln_path);
  const std::string shown = execute({"script", "-qec", line, "/dev/null"}).output;
  EXPECT_THAT(shown, testing::ContainsRegex("clkiln diff [0-9a-f]{16} [0-9a-f]{16}"));
  for (const std::string& one : split(shown, "\r\n")) EXPECT_LE(one.size(), 60U) << one;
}

TEST_F(QuickAnswers, TheOutputOfDiffIsAPatchForSourcesAndHeadersAsPeopleSaveThem) {
  NEEDS(!lacks("patch"), "patch");
  const std::string before =
      "\xef\xbb\xbf// a remark  \r\n#include \"v.h\"\r\nkernel void k(global int* o) {\t\r\n  *o = V; }";
  const std::string after = replace_all(before, "= V", "= -V");
  write("my a/k.cl", before);
  write("my a/v.h", "#define V 1 \n");
  write("b/k.cl", after);
  write("b/v.h", "#define V 2 \n");
  write("change", clkiln({"diff", "my a/k.cl", "b/k.cl"}).output);
  const Ran patched = execute({"patch", "--binary", "-f", "-p1", "-i", "change"});
  EXPECT_EQ(read_file("my a/k.cl"), after) << read_file("change") << patched.output;
  EXPECT_EQ(read_file("my a/v.h"), "#define V 2 \n");
}

TEST_F(PlainAnswers, BuildTakesOtherEndingsAndTheStandardInputAndJsonSaysNull) {
  write("k.opencl", writes_7);
  EXPECT_EQ(execute({"sh", "-c", R"("$0" build - -o piped.bin <k.opencl)", clkiln_path}).status, 0);
  EXPECT_THAT(execute({"sh", "-c", R"("$0" build - </dev/null)", clkiln_path}).errors,
              HasSubstr("standard input: it is empty"));
  EXPECT_TRUE(exists("piped.bin"));
  const auto kernel = json_of({"inspect", "--json", "k.opencl"}).at("kernels").at(0);
  EXPECT_TRUE(kernel.at("spills").is_null());
  EXPECT_TRUE(kernel.at("registers").is_null());
}

using PlainTargets = OnIntelGpu;

TEST_F(QuickAnswers, AFileThatEndsInClcppAsksForCppUnlessAnOptionNamesALanguage) {
  write("k.clcpp", writes_7);
  EXPECT_THAT(clkiln({"build", "-v", "k.clcpp"}).output, HasSubstr("-cl-std=CLC++"));
  EXPECT_EQ(clkiln({"build", "k.clcpp", "-cl-std=CL1.2"}).status, 0);
}

TEST_F(PlainTargets, AFamilyIsATarget) {
  NEEDS(!lacks("ocloc"), "ocloc");
  write("k.cl", writes_7);
  const Ran ran = clkiln({"build", "k.cl", "--target=gen11"});
  EXPECT_EQ(ran.status, 0) << ran.errors;
  EXPECT_THAT(clkiln({"inspect", "k.bin"}).output, HasSubstr("kernel k"));
}

TEST_F(QuickAnswers, AServiceWithoutAHomeKeepsMesasMachineCode) {
  const Strings homeless{"HOME=/dev/null/home", "XDG_CACHE_HOME=/dev/null/cache"};
  const Strings run = joined({"run", "--"}, application({building(writes_7)}));
  expect_result(clkiln(run, homeless), 7);
  EXPECT_THAT(all_uses(cache()).at(0).use.pieces, Not(IsEmpty()));
  expect_result(clkiln(run, homeless), 7);
  EXPECT_THAT(clkiln({"explain"}).output, Not(HasSubstr("compiled after the hit")));
}

TEST_F(QuickAnswers, EnvAndEnableReachTcshAndAZshThatHasMovedAndClaimNoOtherShell) {
  NEEDS(!lacks("tcsh") && !lacks("zsh"), "tcsh and zsh");
  EXPECT_EQ(execute({"tcsh", "-fc", fmt::format("eval \"`{} env`\"; printenv OPENCL_LAYERS", clkiln_path)}).output,
            real_path(layer_file) + "\n");
  write("me/.zshenv", "ZDOTDIR=$HOME/dots\necho hello\n");
  write("me/dots/.zshrc", "");
  for (const std::string shell : {"tcsh", "zsh"}) {
    const Strings user{"HOME=" + path("me"), "XDG_CONFIG_HOME=", "SHELL=/bin/" + shell};
    EXPECT_THAT(clkiln({"enable"}, user).output, HasSubstr("is on from the next login"));
    const Ran login = execute({"sh", "-c", "echo printenv OPENCL_LAYERS | $0 -l", shell}, user);
    EXPECT_THAT(login.output, HasSubstr(real_path(layer_file) + "\n")) << shell << login.errors;
    clkiln({"disable"}, user);
    EXPECT_THAT(list_folder("me/dots"), ElementsAre(".zshrc"));
    EXPECT_FALSE(exists("me/.login"));
  }
  EXPECT_THAT(clkiln({"enable"}, {"HOME=" + path("me"), "SHELL=/bin/nu"}).output,
              AllOf(HasSubstr("nu, reads none"), Not(HasSubstr("is on"))));
}

}  // namespace
}  // namespace clkiln
