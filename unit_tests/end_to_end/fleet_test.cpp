// Many processes on one cache, bundles, and warming.
#include "runtime/cache/claim.h"
#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "tools/bundle/bundle.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using SingleFlight = OnIntelGpu;
using Fleet = Machine;
const Script builds_seven{{"result", writes_7, ""}};

TEST_F(SingleFlight, SixteenProcessesCompileOnce) {
  Strings command{"sh", "-c", "for i in $(seq 16); do \"$0\" \"$@\" & done; wait"};
  std::ranges::copy(application(builds_seven), std::back_inserter(command));
  EXPECT_EQ(layered(command).compiles, 1U);
  EXPECT_EQ(counters().hits, 15);
}

TEST_F(SingleFlight, AHolderThatHangsOrIsGoneIsGivenUp) {
  layered(builds_seven);
  const std::string key = stored_files(cache(), "entries").at(0).key;
  clkiln({"clear"});
  write(cache().path("claims", key), "another host\n1@1\n...");
  expect_result(layered(builds_seven), 7);
  clkiln({"clear"});
  const Claim idle(cache(), key);
  expect_result(layered(builds_seven), 7);
  EXPECT_EQ(counters().misses, 3);
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("waited for another process"));
}

TEST_F(Fleet, AJobThatIsKilledWholeHitsAfterTheNextRunAndFlush) {
  Strings command{"unshare", "--map-root-user", "--pid", "--fork",
                  "--mount-proc"};  // every process ends with the first
  command.emplace_back("true");
  if (execute(command).status != 0) GTEST_SKIP() << "namespaces are not allowed here";
  command.pop_back();
  std::ranges::copy(application(builds_seven), std::back_inserter(command));
  expect_result(execute(command, {"OPENCL_LAYERS=" + layer_file}), 7);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
  layered(builds_seven);
  EXPECT_EQ(layered(builds_seven).compiles, 0U);
}

TEST_F(Fleet, ABundleMakesASharedCacheAndADamagedOneChangesNothing) {
  layered(builds_seven);
  EXPECT_THAT(clkiln({"export", "none", "--application", "ffm*"}).output, StartsWith("0 entries"));
  EXPECT_THAT(clkiln({"export", "none", "--max-age", "1ms"}).output, StartsWith("0 entries"));
  EXPECT_THAT(clkiln({"export", "my bundle", "--max-age", "1d"}).output, StartsWith("1 entries and 1 recipes"));
  const Strings site{"CLKILN_CACHE_DIR=" + path("site")};
  const std::string bundle = read_file("my bundle");
  write("cut", bundle.substr(0, bundle.size() - 20));
  write("clkiln-bundle", "2\n");
  execute({"tar", "cf", "newer", "clkiln-bundle"});
  replace_file_by("escaping", [](const File& file) {
    write_bundle(file.descriptor(), [](const MemberSink& sink) { sink({"..", "x", "y"}); });
  });
  for (const auto& [file, cause] :
       {std::pair{"cut", "cut: "}, {"newer", "needs a newer clkiln"}, {"escaping", "../x: it is neither"}}) {
    EXPECT_THAT(clkiln({"import", file}, site).errors, HasSubstr(cause));
    EXPECT_FALSE(exists("site"));
  }
  EXPECT_EQ(clkiln({"import", "--shared", "my bundle"}, site).status, 0);
  EXPECT_EQ(execute({"find", "site", "site/entries", "!", "-perm", "-o=r"}).output, "");
  EXPECT_EQ(
      layered(builds_seven, {"CLKILN_CACHE_DIR=" + path("user"), "CLKILN_READONLY_DIRS=" + path("site")}).compiles, 0U);
}

TEST_F(Fleet, WarmPreparesAnotherDriverAndListsWhatItSkips) {
  write("inc/v.h", "#define V 4");
  write("gone/v.h", "#define V 5");
  const Script kept{{"result", includes_v, "-I inc"},
                    {"source", "a", writes_7},
                    {"compile", "a", ""},
                    {"link", "p", "", "a"},
                    {"run", "p"}};
  layered(kept, rusticl().variables);
  layered(Script{{"result", includes_v, "-I gone"}}, rusticl().variables);
  remove_tree("gone");
  EXPECT_THAT(clkiln({"warm", "-j", "2", "--if-changed"}).output,
              AllOf(HasSubstr("header gone/v.h is gone"), HasSubstr("3 built or up to date, 1 skipped, 0 failed")));
  const Ran ran = layered(kept);
  expect_result(ran, 4);
  EXPECT_EQ(ran.compiles, 0U);
  EXPECT_EQ(clkiln({"warm", "--if-changed"}).output, "");
}

TEST_F(Fleet, ARecipeCannotLoadAPlugIn) {
  replace_file_by("bundle", [](const File& file) {
    write_bundle(file.descriptor(), [](const MemberSink& sink) {
      for (const char* options : {"-Xclang -load -Xclang x.so", "-DA=\"1 -fplugin=x.so\"", "-o out"}) {
        sink({"recipes", Manifest().digest(), seal(StoredRecipe{{.sources = {writes_7}, .options = options}})});
      }
    });
  });
  EXPECT_THAT(clkiln({"warm", "bundle"}).output, HasSubstr("0 built or up to date, 3 skipped"));
}

}  // namespace
}  // namespace clkiln
