// The files of Mesa's own cache, which entries carry.
#include <set>

#include "runtime/drivers/driver_list.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/start_files.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

using FileNames = std::set<std::string>;

class MesaFiles : public Remotes {
 protected:
  TestDriver driver() const override {
    TestDriver mesa = variable("RUSTICL_ENABLE").empty() ? rusticl() : usual_driver();
    mesa.variables.emplace_back("MESA_DISK_CACHE_MULTI_FILE=1");  // which Mesa 25.0 does not take by itself
    return mesa;
  }

  /// Mesa writes on a thread of its own, which it ends at the exit.
  static Script and_then_until_written(Script script, size_t count) {
    script.push_back(
        {"shell", fmt::format("for i in $(seq 600); do [ $(find $HOME/mesa_shader_cache -newer started "
                              "-path '*/?\?/*' ! -name '*.tmp' | wc -l) -ge {} ] && exit; sleep 0.05; done",
                              count)});
    script.insert(script.begin(), {"shell", "sleep 0.05; touch started; sleep 0.02"});
    return script;
  }
  static Script writing(int value) { return {{"result", writes_v, fmt::format("-DV={}", value)}}; }

  FileNames files_of_entry(const std::string& options) const {
    FileNames names;
    for (const DatedUse& dated : all_uses(cache())) {
      for (const UsedPiece& piece : dated.use.options == options ? dated.use.pieces : std::vector<UsedPiece>())
        names.insert(piece.name);
    }
    return names;
  }
  /// How many files Mesa has had to make for `script`, beyond those that it needs to start.
  size_t files_made_for(Script script, const Strings& variables = {}) {
    script.insert(script.begin(), {"shell", "sleep 0.05; touch started; sleep 0.02"});
    script.push_back({"shell", "sleep 0.2; find $HOME/mesa_shader_cache -newer started -path '*/?\?/*' >made"});
    layered(script, variables);
    return split(read_file("made"), "\n").size();
  }
  /// The source as SPIR-V, the kernel as NIR, and its machine code.
  static constexpr size_t files_for_each = 3;
};

TEST_F(MesaFiles, AHitCompilesNothingHereOrFromARemote) {
  const std::string remote = "file://" + path("shared");
  layered(and_then_until_written(writing(1), files_for_each), writer(remote));
  EXPECT_EQ(files_made_for(writing(1), reader(remote)), 0U);
  EXPECT_EQ(files_made_for(writing(1)), 0U);
  EXPECT_EQ(counters().hits, 2);
}

TEST_F(MesaFiles, AnEntryConvergesAndHoldsNothingOfAnotherProgram) {
  layered(and_then_until_written(writing(1), files_for_each));
  const FileNames alone = files_of_entry("-DV=1");
  EXPECT_EQ(alone.size(), files_for_each);
  remove_tree("cache");
  const Script building{
      {"source", "a", writes_v}, {"build", "a", "-DV=1"}, {"source", "b", writes_v}, {"build", "b", "-DV=2"}};
  layered(building);
  Script launching = building;
  launching.insert(launching.end(), {{"kernel", "k", "a"}, {"kernel", "c", "b"}, {"launch-together", "c", "k"}});
  layered(and_then_until_written(launching, 2));
  layered(and_then_until_written(launching, 0));
  EXPECT_THAT(files_of_entry("-DV=1"), testing::IsSubsetOf(alone));
  EXPECT_GE(files_of_entry("-DV=1").size(), files_for_each - 1);
  for (const std::string& name : files_of_entry("-DV=2")) EXPECT_FALSE(alone.contains(name));
}

TEST_F(MesaFiles, AnEditedProgramTakesWhatStillFits) {
  layered(and_then_until_written(writing(1), files_for_each));
  EXPECT_LE(files_made_for({{"result", "#define UNUSED\n" + writes_v, "-DV=1"}}), 1U) << "only the front end has run";
}

TEST_F(MesaFiles, WithMesasCacheOffAHitWorksAndIsExplained) {
  variables_.emplace_back("MESA_SHADER_CACHE_DISABLE=true");
  layered(writing(1));
  expect_result(layered(writing(1)), 1);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("compiled after the hit, since its own cache is off"));
}

TEST_F(MesaFiles, AFileThatIsOlderThanTheBuiltInFunctionsIsNotTaken) {
  make_folders("kept");
  variables_.insert(variables_.end(), {"HOME=" + path("kept"), "MESA_SHADER_CACHE_DIR=" + path("kept")});
  bare(application(and_then_until_written(writing(1), files_for_each)));
  ASSERT_EQ(execute({"find", "kept", "-type", "f", "-exec", "touch", "-d", "@1000", "{}", "+"}).status, 0);
  expect_result(layered(writing(1)), 1);
  EXPECT_THAT(stored_files(cache(), Part::pieces), IsEmpty());
}

TEST_F(MesaFiles, AVersionThatWeHaveNotRunIsNotPatchedUnlessTheUserSaysSo) {
  variables_.emplace_back(variable("RUSTICL_ENABLE").empty() ? "TEST_DRIVER_VERSION=22.9.0"
                                                             : "TEST_DRIVER_VERSION=99.0.0");
  layered(and_then_until_written(writing(1), files_for_each));
  EXPECT_THAT(stored_files(cache(), Part::pieces), IsEmpty());
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("`clkiln doctor` has not passed on this device and version"));
  layered(and_then_until_written(writing(1), files_for_each - 1), {"CLKILN_UNKNOWN_DRIVERS=on"});
  EXPECT_EQ(counters().hits, 1);
  EXPECT_THAT(stored_files(cache(), Part::pieces), Not(IsEmpty()));
}

TEST_F(MesaFiles, ABundleBringsTheFilesForTheStartAndRunPutsThemInPlace) {
  layered(writing(1));
  const std::string name = "0a/" + std::string(38, 'b');
  const std::string code = read_file(SOURCE_FOLDER "/unit_tests/fuzz/seeds/mesa-file/spirv");
  write("libclc.spv", "one version");
  StartFiles start{
      "libRusticlOpenCL.so.1", {{name, code}, {"0a/../../" + std::string(38, 'c'), code}}, {path("libclc.spv")}};
  start.hash_of_sources = start.hash_of_sources_now();
  cache().write(Part::starts, std::string(64, 'a'), seal(start));
  clkiln({"export", "bundle"});
  remove_tree("cache");
  clkiln({"import", "bundle"}, {"MESA_SHADER_CACHE_DIR=" + path("imported")});
  clkiln({"run", "--", "true"}, {"MESA_SHADER_CACHE_DIR=" + path("run")});
  for (const std::string folder : {"imported", "run"}) {
    EXPECT_EQ(read_file(folder + "/mesa_shader_cache/" + name), code);
    EXPECT_THAT(list_folder(folder), ElementsAre("mesa_shader_cache"));
  }
  write("libclc.spv", "another version");
  clkiln({"run", "--", "true"}, {"MESA_SHADER_CACHE_DIR=" + path("updated")});
  EXPECT_FALSE(exists("updated/mesa_shader_cache/" + name));
}

TEST_F(MesaFiles, RunChoosesFilesOnlyWhereNoDatabaseIsInUse) {
  const Strings asking{"run", "--", "sh", "-c", "echo $MESA_DISK_CACHE_MULTI_FILE"};
  variables_.insert(variables_.end(), {"MESA_DISK_CACHE_MULTI_FILE=", "MESA_SHADER_CACHE_DIR=" + path("mesa")});
  EXPECT_EQ(clkiln(asking).output, "1\n");
  EXPECT_EQ(clkiln(asking, {"MESA_DISK_CACHE_SINGLE_FILE=1"}).output, "\n");
  make_folders("mesa/mesa_shader_cache_db");
  EXPECT_EQ(clkiln(asking).output, "\n");
}

}  // namespace
}  // namespace clkiln
