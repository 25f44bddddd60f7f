// Hits after harmless edits, and the early cut-off after others.
#include "runtime/drivers/binaries.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

Script building(const std::string& source, const std::string& options) {
  return {{"source", "p", source}, {"build", "p", options}, {"queries", "p"}, {"run", "p"}};
}

using Edits = OnEachDriver;
ON_EACH_DRIVER(Edits);

TEST_P(Edits, SpacesAroundOptionsAreReportedAsTheyAreBare) {
  layered(building(writes_v, "-DV=1"));
  const Script spaced = building(writes_v, " -D  V=1 ");
  EXPECT_EQ(layered(spaced).output, bare(application(spaced)).output);
  EXPECT_EQ(counters().hits, 1);
}

TEST_P(Edits, AHarmlessOneHitsAndTheApplicationReadsItsOwnSourceAndOptions) {
  write("inc/v.h", "#define V A\n");
  layered(building("// 2025\n" + includes_v, "-DA=1 -DB -I inc"));
  write("inc/v.h", "/* the\n value */\r\n#define V  A\r\n");
  const Script edited = building("// 2026\n\n" + replace_all(includes_v, "{ ", "{\n    "), "-I inc -DB=1 -D A=1");
  const Ran ran = layered(edited);
  EXPECT_EQ(ran.output, bare(application(edited)).output);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_EQ(measure_usage(cache()).entries, 1U);
  EXPECT_THAT(clkiln({"explain"}).output,
              HasSubstr("a harmless edit: comments or layout in the source, and comments or layout in a header, and "
                        "the order or spelling of -D"));
}

class QuickEdits : public QuickRemotes {
 protected:
  static Script stamped(int time) { return {{"result", fmt::format("// made at {}\n{}", time, writes_7), ""}}; }
};

TEST_F(QuickEdits, AGeneratorsTimeStampHitsFromARemoteABundleAndACacheThatIsOnlyRead) {
  const std::string remote = "file://" + path("shared");
  layered(stamped(1), writer(remote));
  EXPECT_EQ(layered(stamped(2), reader(remote)).compiles, 0U);
  EXPECT_EQ(counters().remote_hits, 1);
  clkiln({"export", "--binaries-only", "bundle"}, writer(remote));
  remove_tree("cache");
  EXPECT_EQ(layered(stamped(3), {"CLKILN_READONLY_DIRS=" + path("writer")}).compiles, 0U);
  clkiln({"import", "bundle"});
  for (int time = 4; time < 8; ++time) expect_result(layered(stamped(time)), 7);
  EXPECT_EQ(counters().misses + counters().errors, 0);
  EXPECT_EQ(measure_usage(cache()).entries, 1U);
  EXPECT_THAT(stored_files(cache(), Part::recipes), testing::SizeIs(1));
}

TEST_F(QuickEdits, ALinkOfEditedObjectsHitsToo) {
  const auto linking = [](const std::string& start) {
    return Script{{"source", "a", start + writes_7}, {"compile", "a", ""}, {"link", "p", "", "a"}, {"run", "p"}};
  };
  layered(linking(""));
  EXPECT_THAT(layered(linking("// new\n")).output, HasSubstr("result 7"));
  EXPECT_EQ(counters().hits, 2);
}

TEST_F(OnIntelGpu, VerifyRebuildsTheLatestBuildThatAnEntryHasServed) {
  layered(building(writes_7, ""));
  layered(building("// new\n" + writes_7, ""));
  EXPECT_THAT(clkiln({"verify", "--rebuild"}).output, HasSubstr("1 entries rebuilt and equal"));
  Use served = all_uses(cache()).at(0).use;
  layered(building(writes_v, "-DV=8"));
  const Use other = all_uses(cache()).at(0).use;
  served.key = other.key;
  write_use(cache(), served);
  write(cache().path(Part::recipes, served.name), read_file(cache().path(Part::recipes, other.name)));
  EXPECT_EQ(clkiln({"verify", "--rebuild"}).status, 1);
}

TEST_F(OnIntelGpu, IgcsBackEndDoesNotRunAfterAnUnusedMacroAndTheLogIsTrue) {
  variables_.emplace_back("CLKILN_COMPILER=igc");
  const std::string source = "#warning mind the gap\n" + writes_7;
  layered(building(source, ""));
  const Script edited = building("#define UNUSED\n" + source, "-DOTHER");
  expect_result(layered(edited), 7);
  EXPECT_THAT(clkiln({"explain", "-n", "1", "--outcome", "miss"}).output, HasSubstr("the back end did not run"));
  EXPECT_THAT(layered(edited).output, HasSubstr(":2:2: warning: mind the gap"));
  // No back end would say this, so it shows whose work a build has got.
  for (const StoredFile& file : stored_files(cache(), Part::entries)) {
    Entry entry = read_entry(cache(), file.key).value();
    entry.back_end_log = "of the stored back end";
    write_entry(cache(), entry);
  }
  EXPECT_THAT(layered(building("#define UNUSED 2\n" + source, "")).output, HasSubstr("of the stored back end"));
  const Ran other = layered(building(writes_v, "-DV=8"));
  EXPECT_THAT(other.output, Not(HasSubstr("of the stored back end")));
  expect_result(other, 8);
}

using PoclEdits = Machine;

TEST_F(PoclEdits, ALineNumberOrAWarningIsThatOfTheEditedSource) {
  for (const std::string& source : {"#define V __LINE__\n" + writes_v, "#warning mind the gap\n" + writes_7}) {
    layered(building(source, ""));
    EXPECT_EQ(layered(building("\n" + source, "")).output, bare(application(building("\n" + source, ""))).output);
  }
  EXPECT_EQ(counters().hits, 0);
  EXPECT_THAT(clkiln({"explain"}).output, AllOf(HasSubstr("count too, since it may use __LINE__"),
                                                HasSubstr("count too, since its log has a diagnostic")));
}

TEST_F(PoclEdits, APositionThatPoclsOwnCacheOverlooksIsThatOfTheEditedSource) {
  const std::string packed = "_Pragma(\"pack(__LINE__)\")\nstruct S { char c; int i; };\n#define V sizeof(struct S)\n";
  const auto result_of = [](const std::string& start) { return Script{{"result", start + writes_v, ""}}; };
  expect_result(layered(result_of(packed)), 5);
  expect_result(layered(result_of("\n\n\n" + packed)), 8);
  expect_result(layered(result_of("#define V __builtin_LINE()\n")), 2);
  expect_result(layered(result_of("\n#define V __builtin_LINE()\n")), 3);
}

TEST_F(PoclEdits, LaunchesCompileNothingAfterAnUnusedMacro) {
  Script asking = building(writes_7, "");
  asking.push_back({"save", "p", "p.bin"});
  layered(asking);
  const auto first = comparable_parts(latest_entry().binary);
  Script edited = building("#define UNUSED\n" + writes_7, "-DOTHER");
  edited.push_back(asking.back());
  const Ran ran = layered(edited, {"POCL_DEBUG=llvm"});
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("the back end did not run"));
  EXPECT_EQ(comparable_parts(latest_entry().binary), first);
  EXPECT_THAT(stored_files(cache(), Part::pieces), testing::SizeIs(2));
  expect_result(layered(building(writes_v, "-DV=8")), 8);
}

TEST_F(PoclEdits, LookingAtTheBitcodePrintsNothing) {
  const Script script =
      building("kernel void k(global float* v) { v[get_global_id(0)] = sin(*v) + pow(*v, v[1]); }", "");
  EXPECT_EQ(layered(script).errors, bare(application(script)).errors);
}

}  // namespace
}  // namespace clkiln
