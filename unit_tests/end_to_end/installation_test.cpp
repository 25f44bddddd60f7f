// Packages, the doctor and the report.
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using Installation = Machine;
using Checkup = Machine;
using Page = OnIntelGpu;

TEST_F(Installation, AMovedTreeAndBothPackagesCache) {
  ASSERT_EQ(execute({"cmake", "--install", BUILD_FOLDER, "--prefix", path("first")}).status, 0);
  const Ran packed = execute({"cpack", "--config", BUILD_FOLDER "/CPackConfig.cmake", "-B", path("packages")});
  ASSERT_EQ(packed.status, 0) << packed.errors;
  ASSERT_EQ(execute({"sh", "-ec",
                     "mv first 'moved tree'; dpkg -x packages/*.deb deb; mkdir tar; tar xf packages/*.tar.gz -C tar "
                     "--strip-components=1"})
                .status,
            0);
  for (const std::string prefix : {"moved tree", "deb/usr", "tar"}) {
    remove_tree(cache().root());
    Strings command{path(prefix) + "/bin/clkiln", "run", "--"};
    std::ranges::copy(application({{"result", writes_7, ""}}), std::back_inserter(command));
    for (int run = 0; run < 2; ++run) expect_result(execute(command), 7);
    EXPECT_EQ(counters().hits, 1) << prefix;
  }
  EXPECT_THAT(read_file("tar/share/man/man1/clkiln.1"), AllOf(HasSubstr(".SS warm"), HasSubstr("CLKILN_MAX_SIZE")));
  EXPECT_EQ(execute({"bash", "-c",
                     ". tar/share/bash-completion/completions/clkiln; COMP_WORDS=(clkiln stats --z); COMP_CWORD=2; "
                     "_clkiln; echo $COMPREPLY"})
                .output,
            "--zero\n");
}

TEST_F(Installation, AnActiveCondaEnvironmentsDriversComeFirst) {
  NEEDS(exists(fetched("pocl-7.done")), "conda's PoCL: scripts/fetch-drivers pocl-7");
  layered(Script{{"result", writes_7, ""}});
  const Strings active{"CONDA_PREFIX=" + fetched("pocl-7"), "OCL_ICD_VENDORS="};
  const Ran listed = clkiln({"build", "--list"}, active);
  EXPECT_THAT(listed.output, AllOf(HasSubstr("cpu-"), Not(HasSubstr("pthread-")))) << listed.errors;
  EXPECT_THAT(clkiln({"warm"}, active).output, StartsWith("1 built"));
  EXPECT_THAT(clkiln({"list"}).output, HasSubstr(" cpu-"));
}

TEST_F(Checkup, OnlyWhatIsConfiguredAndBrokenFails) {
  const Ran well = clkiln({"doctor"});
  EXPECT_EQ(well.status, 0) << well.output;
  EXPECT_THAT(well.output, AllOf(HasSubstr("not switched on"), HasSubstr("(PoCL): built, stored and hit"),
                                 HasSubstr("honours layers"), HasSubstr(" builds audited, and 3 random programs")));
  variables_.emplace_back("OCL_ICD_VENDORS=none");
  EXPECT_EQ(clkiln({"doctor"}).status, 0);
  for (const Strings& fault : {Strings{"CLKILN_CACHE_DIR=/dev/null/x"},
                               {"CLKILN_MODE=maybe"},
                               {"OPENCL_LAYERS=/gone/libclkiln.so"},
                               {"CLKILN_REMOTE=file:///gone", "CLKILN_TRUSTED_KEYS=/gone.pub"}}) {
    const Ran ran = clkiln({"doctor"}, fault);
    EXPECT_EQ(ran.status, 1) << fault[0];
    EXPECT_THAT(ran.output, testing::ContainsRegex("FAIL [^\n]*\n +-> ")) << fault[0];
  }
}

TEST_F(Checkup, ALayFileCountsWhereTheLoaderReadsIt) {
  write("layers/clkiln.lay", "/gone/libclkiln.so\n");
  const auto verdict = [&](const std::string& strings) {
    write("loader/libOpenCL.so.1", strings);
    return clkiln({"doctor", "--quick"}, {"OPENCL_LAYER_PATH=" + path("layers"), "LD_LIBRARY_PATH=" + path("loader")})
        .output;
  };
  EXPECT_THAT(verdict("OPENCL_LAYERS"), HasSubstr("not switched on"));
  EXPECT_THAT(verdict("OPENCL_LAYERS OPENCL_LAYER_PATH"), HasSubstr("/gone/libclkiln.so is switched on, but"));
}

TEST_F(Page, ShowsEachChartAndKeepsUsersTextAsText) {
  const Script script{{"source", "p", spilling_kernel}, {"build", "p", "-DA=<script>&"}};
  layered(script);
  layered(script);
  ASSERT_EQ(clkiln({"report", "-o", "page.html"}).status, 0);
  EXPECT_THAT(read_file("page.html"),
              AllOf(HasSubstr("1 of 2 builds came from the cache"), HasSubstr("first build"), HasSubstr("of scratch"),
                    HasSubstr("-DA=&lt;script>&amp;"), Not(HasSubstr("<script"))));
}

}  // namespace
}  // namespace clkiln
