// PoCL compiles only the kernels that have changed, and workers share those of a binary.
#include "runtime/cache/store/store.h"
#include "runtime/drivers/pocl/late_code/kernels_probe.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class KernelByKernel : public Remotes {
 protected:
  /// The kernel k, and `others` that each multiply by `factor`.
  static std::string source(int value, int others, int factor = 3) {
    std::string text = fmt::format("static constant int table[] = {{{}, 1}};\n", value);
    text += "kernel void k(global int* out) { *out = table[get_global_id(0) & 1]; }\n";
    for (int i = 0; i < others; ++i)
      text += fmt::format("kernel void other{0}(global float* v) {{ *v = pow(*v * {1}, {0}.5f); }}\n", i, factor);
    return text;
  }
  static Script asking(const std::string& text) {
    return {{"source", "p", text}, {"build", "p", ""}, {"code", "p"}, {"run", "p"}};
  }
  /// Returns how often the application's own process has made machine code.
  size_t expect_bare_code(const std::string& text, const Strings& variables = {}) {
    const Ran ran = layered(asking(text), joined(variables, {"POCL_DEBUG=llvm"}));
    EXPECT_THAT(ran.output, HasSubstr("code of"));
    EXPECT_EQ(ran.output, bare(application(asking(text))).output);
    return std::ranges::count_if(split(ran.errors, "\n"),
                                 [](const std::string& line) { return contains(line, "llvm_codegen"); });
  }
  std::string explanation() { return clkiln({"explain"}).output; }
};

TEST_F(KernelByKernel, AnEditCompilesOnlyTheKernelsThatItReaches) {
  EXPECT_GT(expect_bare_code(source(7, 2)), 0U);
  expect_bare_code(source(8, 2));
  EXPECT_THAT(explanation(),
              AllOf(HasSubstr("1 of 3 kernels changed: k"), HasSubstr("1 of 3 kernels compiled for its binary: k")));
  EXPECT_EQ(expect_bare_code(source(7, 1)), 0U);
  expect_bare_code(source(7, 2, 4));
  EXPECT_THAT(explanation(), HasSubstr("2 of 3 kernels compiled for its binary: other0, other1"));
  EXPECT_THAT(clkiln({"verify", "--rebuild"}).output, HasSubstr("4 entries rebuilt and equal"));
}

TEST_F(KernelByKernel, TheEarlierKernelsMayComeFromARemoteABundleOrACacheThatIsOnlyRead) {
  const std::string remote = "file://" + path("shared");
  layered(asking(source(7, 2)), writer(remote));
  clkiln({"export", "--binaries-only", "bundle"}, writer(remote));
  const auto expect_one_compiled = [&](const Strings& variables) {
    expect_bare_code(source(8, 2), variables);
    EXPECT_THAT(explanation(), HasSubstr("1 of 3 kernels compiled")) << join(variables, " ");
    remove_tree("cache");
  };
  expect_one_compiled(reader(remote));
  expect_one_compiled({"CLKILN_READONLY_DIRS=" + path("writer")});
  clkiln({"import", "bundle"});
  expect_one_compiled({});
}

TEST_F(KernelByKernel, AChangedKernelIsCompiledForItsKnownLaunchesBeforeTheyCome) {
  NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
  layered(Script{{"result", source(7, 1), ""}});
  const Strings until_second_piece{
      "shell",
      "for i in $(seq 900); do [ $(find cache/pieces -type f | wc -l) = 2 ] && exit; sleep 0.05; done; exit 1"};
  const Ran ran = layered(Script{{"source", "p", source(8, 1)}, {"build", "p", ""}, until_second_piece, {"run", "p"}},
                          {"POCL_DEBUG=llvm"});
  EXPECT_THAT(ran.output, HasSubstr("shell 0\nresult 8"));
  EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));
}

TEST_F(KernelByKernel, AVersionThatWeHaveNotRunIsTriedBeforeItsKernelsAreReused) {
  variables_.push_back("TEST_DRIVER_VERSION=8.0");
  layered(asking(source(7, 1, 3)));
  layered(asking(source(7, 1, 4)));
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("1 of 2 kernels compiled"));
  cache().write(Part::probes, stored_files(cache(), Part::probes).at(0).key, seal(KernelsResult{.are_apart = false}));
  layered(asking(source(7, 1, 5)));
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("2 of 2 kernels compiled"));
}

TEST_F(KernelByKernel, PyOpenClsRandomConstantChangesNoKernel) {
  const auto defeating = [](const char* name) {
    return asking(fmt::format("{}\n\n__constant int pyopencl_defeat_cache_{} = 0;", source(7, 1), name));
  };
  layered(defeating("0123456789abcdef0123456789abcdef"));
  Script edited = defeating("fedcba9876543210fedcba9876543210");
  edited[0][2].insert(0, "#define UNUSED\n");
  const Ran ran = layered(edited, {"POCL_DEBUG=llvm"});
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));
}

TEST_F(KernelByKernel, WorkersShareABinaryUnlessBuildingAheadIsOff) {
  NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
  Script script = asking(source(7, 5));
  script.push_back({"shell", lists_side_workers() + " | grep -q ."});
  EXPECT_THAT(layered(script, {"CLKILN_BUILD_AHEAD=off"}).output, Not(HasSubstr("shell 0")));
  remove_tree("cache");
  EXPECT_THAT(layered(script).output, HasSubstr("shell 0"));
  remove_tree("cache");
  expect_bare_code(source(7, 8));
}

TEST_F(KernelByKernel, AWorkerThatDiesCostsOnlyTime) {
  const std::string killer = fmt::format(
      "(for i in $(seq 15); do sleep 0.2; {} | xargs -r kill -9; done) >/dev/null 2>&1 &", lists_side_workers());
  Script script = asking(source(7, 12));
  script.insert(script.begin() + 2, {"shell", killer});
  EXPECT_EQ(layered(script).output, bare(application(script)).output);
  EXPECT_EQ(counters().errors, 0);
}

}  // namespace
}  // namespace clkiln
