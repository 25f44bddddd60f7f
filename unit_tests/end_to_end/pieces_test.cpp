// What drivers make after the build, and what they leave in their own caches.
#include <filesystem>

#include "runtime/drivers/binaries.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

const Script building_seven{{"source", "p", writes_7}, {"build", "p", ""}};

Script after_building(const Script& more) {
  Script script = building_seven;
  script.insert(script.end(), more.begin(), more.end());
  return script;
}

Strings files_below(const std::string& folder) {
  Strings paths;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file() && file.file_size() > 0) paths.push_back(file.path().lexically_relative(folder));
  }
  return paths;
}

class OwnCaches : public OnEachDriver {
 protected:
  /// A driver of Intel's keeps its files only in a folder that is there already.
  Strings in_home(const std::string& name) const {
    make_folders(name + "/intel");
    return {"HOME=" + path(name), "MESA_SHADER_CACHE_DIR=" + path(name), "MESA_DISK_CACHE_MULTI_FILE=1",
            "cl_cache_dir=" + path(name + "/intel")};
  }
};
ON_EACH_DRIVER(OwnCaches);

TEST_P(OwnCaches, ADamagedFileReachesNoOtherMachine) {
  if (driver().compiler == "igc") GTEST_SKIP() << "the driver does not compile";
  const Script launching = after_building({{"run", "p", "4", "4"}, {"run-binaries", "p"}, {"shell", "sleep 0.1"}});
  execute(application({}), in_home("whole"));
  const Strings for_the_start = files_below("whole");
  const Ran expected = execute(application(launching), in_home("whole"));
  for (const std::string& file : files_below("whole")) {
    if (std::ranges::count(for_the_start, file) > 0) continue;
    remove_tree("damaged");
    remove_tree("cache");
    std::filesystem::copy("whole", "damaged", std::filesystem::copy_options::recursive);
    std::filesystem::resize_file("damaged/" + file, std::filesystem::file_size("whole/" + file) / 2);
    // This run may end as that of the bare driver would.
    layered(after_building({{"run", "p", "2", "2"}, {"save", "p", "p.bin"}}), in_home("damaged"));
    EXPECT_THAT(clkiln({"verify"}).output, HasSubstr(" 0 damaged")) << file;
    execute(application({}), in_home("fresh"));
    EXPECT_EQ(layered(launching, in_home("fresh")).output, expected.output) << file;
    for (const std::string& made : files_below("fresh")) {
      if (std::ranges::count(for_the_start, made) == 0) remove_file("fresh/" + made);
    }
  }
}

class PiecesOfPocl : public Remotes {
 protected:
  TestDriver driver() const override { return variable("RUSTICL_ENABLE").empty() ? usual_driver() : pocl(); }

  /// The names of the code that PoCL has in its own cache after `script`, and how often it has compiled any.
  std::pair<Strings, bool> code_after(const Script& script, const Strings& variables = {}) {
    remove_tree("own");
    const Ran ran = layered(script, joined({"POCL_CACHE_DIR=" + path("own"), "POCL_DEBUG=llvm"}, variables));
    expect_result(ran, 7);
    Strings code = files_below("own");
    std::erase_if(code, [](const std::string& file) { return !file.ends_with(".so"); });
    return {code, contains(ran.errors, "WG function") || contains(ran.errors, "llvm_codegen")};
  }
};

TEST_F(PiecesOfPocl, AHitUnpacksOnlyTheCodeThatItLaunchesAndNothingStoredChanges) {
  const std::string remote = "file://" + path("shared");
  EXPECT_TRUE(code_after(after_building({{"run", "p", "1", "1"}}), writer(remote)).second);
  const CacheFolder written(path("writer"));
  const std::string entry = written.path(Part::entries, stored_files(written, Part::entries).at(0).key);
  const FileId first = status_of(entry)->id;
  layered(after_building({{"run", "p", "2", "2"}, {"run", "p", "4", "4"}}), writer(remote));
  EXPECT_EQ(status_of(entry)->id, first);
  EXPECT_THAT(stored_files(written, Part::pieces), testing::SizeIs(3));

  for (const Strings& machine : {writer(remote), reader(remote), Strings()}) {
    const auto [code, has_compiled] = code_after(after_building({{"run", "p", "2", "2"}}), machine);
    EXPECT_THAT(code, ElementsAre(HasSubstr("/k/2-1-1")));
    EXPECT_FALSE(has_compiled);
  }
}

TEST_F(PiecesOfPocl, ALaunchAfterItsProgramWasReleasedCounts) {
  layered(after_building({{"kernel", "k", "p"}, {"release", "p"}, {"launch", "k"}}));
  EXPECT_THAT(launches_on_record(), ElementsAre(StartsWith("k/")));
}

TEST_F(PiecesOfPocl, ADamagedPieceIsCountedAndMadeAgain) {
  const Script script = after_building({{"run", "p"}});
  layered(script);
  Piece piece = read_piece(cache(), stored_files(cache(), Part::pieces).at(0).key).value_or(Piece());
  piece.bytes.resize(100);
  write_piece(cache(), piece);
  EXPECT_THAT(clkiln({"verify"}).output, AllOf(HasSubstr("k.so is damaged: it is cut short"), HasSubstr("1 damaged")));
  EXPECT_TRUE(code_after(script).second);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
  EXPECT_FALSE(code_after(script).second);
}

TEST_F(PiecesOfPocl, AHitReplacesAFileOfPoclsThatWasCutShort) {
  const Script script = after_building({{"run", "p"}});
  std::filesystem::resize_file("own/" + code_after(script).first.at(0), 100);
  expect_result(layered(script, {"POCL_CACHE_DIR=" + path("own")}), 7);
}

using Clearing = OnEachDriver;
ON_EACH_DRIVER(Clearing);

TEST_P(Clearing, ARunningApplicationBringsNothingBack) {
  const Strings clearing{"shell", shell_quoted(clkiln_path) + " clear >/dev/null"};
  const Script script = after_building({{"result", writes_v, "-DV=8"},
                                        clearing,
                                        {"run", "p", "2", "2"},
                                        {"save", "p", "p.bin"},
                                        {"shell", "sleep 0.1"}});
  EXPECT_THAT(layered(script).output, HasSubstr("shell 0"));
  for (const PartRow& row : layout) {
    if (row.cleared) {
      EXPECT_THAT(stored_files(cache(), row.part), IsEmpty()) << row.name;
    }
  }
}

}  // namespace
}  // namespace clkiln
