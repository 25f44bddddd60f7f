// Looking into builds: their assembly, how two differ, limits on their resources, and the names that they go by.
#include <nlohmann/json.hpp>

#include "runtime/cache/store/store.h"
#include "runtime/model/intermediate.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using Assembly = OnEachDriver;
ON_EACH_DRIVER(Assembly);
using Inspection = OnIntelGpu;

/// It takes more registers than an Intel GPU has if WIDTH is 32.
const std::string spills_when_wide = replace_all(spilling_kernel, "size(32)", "size(WIDTH)");

TEST_P(Assembly, AKernelFromTheCacheIsShownAloneWithItsSourceLines) {
  write("v.h", "int times(int x) {\n  return x * 4321;\n}\n");
  const std::string source =
      "#include \"v.h\"\nkernel void other(global int* out) { *out = 9876; }\n"
      "kernel void k(global int* out) {\n  *out = times(*out);\n}\n";
  const std::string vendor = value_in(environment_for(path("home"), {}), "OCL_ICD_VENDORS");
  const bool has_lines = !matches_any({"*rusticl.icd", "*amdocl64.icd"}, vendor);  // those two take no -g
  layered(Script{{"source", "p", source}, {"build", "p", has_lines ? "-I . -g" : "-I ."}, {"run", "p"}});
  remove_tree("v.h");
  const Ran shown = clkiln({"inspect", "--assembly", "k"});
  EXPECT_THAT(lower_case(shown.output),
              AllOf(testing::ContainsRegex("4321|0x10e1"), Not(testing::ContainsRegex("9876|0x2694|other"))))
      << shown.errors;
  EXPECT_EQ(contains(shown.output, "; v.h:2  return x * 4321;\n"), has_lines) << shown.output;
  EXPECT_EQ(contains(shown.output, ":4  *out = times(*out);\n"), has_lines);

  const std::string binary = latest_entry().binary;
  write("half.bin", binary.substr(0, binary.size() / 2));
  const Ran cut = clkiln({"inspect", "--assembly", "half.bin"});
  EXPECT_EQ(cut.status, 1);
  EXPECT_EQ(cut.errors, "clkiln: half.bin: it is cut short\n");
}

TEST_F(Inspection, AMissingDisassemblerNamesItsPackageAndAForeignFileGetsOneLine) {
  write("k.cl", writes_7);
  write_spirv("k.spv");
  ASSERT_EQ(clkiln({"build", "k.cl"}).status, 0);
  EXPECT_THAT(clkiln({"inspect", "--assembly", "k.spv"}).output, HasSubstr("OpStore"));
  for (const auto& [arguments, cause] : {std::pair{"k.bin", "ocloc is not installed; it is in the package intel-ocloc"},
                                         {"k.spv", "in the package spirv-tools"},
                                         {"k.bin --kernel=none", "it has no kernel none, but these: k"},
                                         {"/bin/sh", "no binary of an OpenCL driver"},
                                         {"nothing", "no such file"}}) {
    const Ran ran = clkiln(split(fmt::format("inspect --assembly {}", arguments), " "), {"PATH=/none"});
    EXPECT_EQ(ran.status, 1) << arguments;
    EXPECT_THAT(split(ran.errors, "\n"), ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(Inspection, DiffShowsTheSpillThatAnOptionCausedAndBuildRefusesIt) {
  write("k.cl", spills_when_wide);
  EXPECT_EQ(clkiln({"build", "k.cl", "--fail-on-spill", "-DWIDTH=8", "-o", "narrow"}).status, 0);
  const Ran refused = clkiln({"build", "k.cl", "--fail-on-spill", "-D", "WIDTH=32", "-o", "wide"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("kernel k spills"));
  EXPECT_FALSE(exists("wide"));

  const Ran ambiguous = clkiln({"inspect", "k"});
  const Strings lines = split(ambiguous.errors, "\n");
  ASSERT_THAT(lines, ElementsAre(HasSubstr("2 builds fit"), HasSubstr("WIDTH=32"), HasSubstr("WIDTH=8")));
  const Strings both{"diff", lines[2].substr(2, 5), lines[1].substr(2, 5)};
  EXPECT_THAT(clkiln(both).output, AllOf(testing::ContainsRegex("options +-DWIDTH=8 +-DWIDTH=32\n"),
                                         testing::ContainsRegex("k spills +no +yes\n"),
                                         HasSubstr("the headers are the same"), HasSubstr("The code differs in k.")));
  EXPECT_EQ(nlohmann::json::parse(clkiln(joined(both, {"--json"})).output)["same_code"], false);
  EXPECT_THAT(clkiln({"diff", both[1], "narrow"}).output, HasSubstr("The code is the same."));
}

TEST_F(Inspection, DiffShowsSourceHeadersVariablesAndTheDriver) {
  const auto key_after = [&](const std::string& source, const std::string& header, const Strings& variables) {
    write("v.h", header);
    remove_tree(cache().path(Part::entries));
    layered(Script{{"source", "p", source}, {"build", "p", "-I ."}}, variables);
    return stored_files(cache(), Part::entries).at(0).key;
  };
  const std::string first = key_after(includes_v, "#define V 1\n", {});
  const std::string second = key_after(includes_v + "// \x1b[2J\n", "#define V 2\n", rusticl().variables);
  EXPECT_THAT(clkiln({"diff", first, second}).output,
              AllOf(testing::ContainsRegex("driver +Intel GPU [0-9.]+, build [0-9a-f]+ +rusticl [0-9]"),
                    HasSubstr("+++ b/v.h\n@@ -1 +1 @@\n-#define V 1\n+#define V 2\n"), HasSubstr("\n+// \\x1b[2J\n"),
                    HasSubstr("variable ProductFamilyOverride"), HasSubstr("no code that can be compared")));
}

TEST_F(Inspection, LimitsHoldForAbsentGpusAlsoThroughCMakeAndAreNotPassedInSilence) {
  write("k.cl", "kernel void k(global int* v) { local int l[512]; l[v[0]] = v[1]; barrier(1); v[2] = l[v[3]]; }");
  for (const auto& [limit, status, said] : std::vector<std::tuple<std::string, int, std::string>>{
           {"--max-local-memory=2K", 0, ""},
           {"--max-local-memory=2047", 1, "takes 2048 bytes of local memory"},
           {"--max-registers=128", 0, ""},
           {"--max-registers=127", 1, "takes 128 registers"},
           {"--max-local-memory=much", 2, "much"}}) {
    const Ran ran = clkiln({"build", "k.cl", "--target=dg2", limit});
    EXPECT_EQ(ran.status, status) << limit;
    EXPECT_THAT(ran.errors, HasSubstr(said));
  }
  EXPECT_THAT(clkiln({"build", "k.cl", "--fail-on-spill"}, rusticl().variables).errors,
              HasSubstr("--fail-on-spill is not checked"));
  write("k.cl", spilling_kernel);
  write("t.c", "int t;");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nfind_package(clkiln REQUIRED)\nadd_library(t t.c)\n"
        "clkiln_add_kernels(t NAME k SOURCES k.cl TARGETS tgllp FAIL_ON_SPILL MAX_REGISTERS 9 MAX_LOCAL_MEMORY 1K)\n");
  ASSERT_EQ(execute({"cmake", "-B", "out", "-DCMAKE_PREFIX_PATH=" BUILD_FOLDER}).status, 0);
  const Ran made = execute({"cmake", "--build", "out", "--verbose"});
  EXPECT_NE(made.status, 0);
  EXPECT_THAT(made.errors + made.output,
              AllOf(HasSubstr("k spills"), HasSubstr("--max-registers is 9"), HasSubstr("--max-local-memory=1K")));
}

TEST_F(Inspection, BuildWritesSpirvThatLoadsWhateverTheFirstDevice) {
  write("my inc/v.h", "#define V W");
  write("k.cl", includes_v);
  for (const Strings& variables : {Strings(), rusticl().variables, pocl().variables}) {
    remove_tree("k.spv");
    const Ran ran = clkiln({"build", "-I", "my inc", "k.cl", "--format=spirv", "-DW=5"}, variables);
    ASSERT_EQ(ran.status, 0) << ran.errors;
    EXPECT_TRUE(is_spirv(read_file("k.spv")));
    expect_result_of_other_shape(bare(application({{"il", "p", "k.spv"}, {"build", "p", ""}, {"run", "p"}})), 5);
  }
}

TEST_F(Inspection, BashAndZshCompleteCommandsOptionsAndKernels) {
  layered(Script{{"source", "p", "kernel void first() {} kernel void second_one() {}"}, {"build", "p", ""}});
  const Strings found{fmt::format("PATH={}:{}", folder_of(clkiln_path), variable("PATH"))};
  for (const auto& [line, word] :
       {std::pair{"extr", "extract"}, {"inspect --ass", "--assembly"}, {"diff second", "second_one"}}) {
    EXPECT_EQ(execute({"bash", "-c",
                       "eval \"$(clkiln completion bash)\"; COMP_WORDS=(clkiln $0); COMP_CWORD=$((${#COMP_WORDS[@]} - "
                       "1)); _clkiln; echo $COMPREPLY",
                       line},
                      found)
                  .output,
              fmt::format("{}\n", word));
    // The line is typed into a shell on a terminal, where `echo` is then put in front of it.
    EXPECT_THAT(execute({"zsh", "-fc", R"sh(zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'bindkey -e; autoload compinit; compinit -uD; eval "$(clkiln completion zsh)"; echo re"a"dy'
        zpty -r shell text '*ready*'; zpty -w shell "clkiln $0"$'\t\Caecho go"t" '; zpty -r shell text $'*got clkiln*\n'; print -r -- $text)sh",
                         line},
                        found)
                    .output,
                testing::ContainsRegex(fmt::format("got clkiln [a-z ]*{}", word)));
  }
}

}  // namespace
}  // namespace clkiln
