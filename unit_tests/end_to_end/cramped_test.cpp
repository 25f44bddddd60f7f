// Disks that are nearly or wholly full.
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Cramped : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    NEEDS(has_namespaces(), "namespaces");
    make_folders("disk");
  }
  TestDriver driver() const override { return rusticl(); }

  /// Fills the cache with so many entries of 100 KiB.
  void add_entries(int count) {
    ASSERT_EQ(cache().prepare(), "");
    for (int i = 0; i < count; ++i)
      write_entry(cache(), {.key = digest(std::to_string(i)), .binary = std::string(100'000, 'x')});
  }
  /// Runs `script` with a copy of the cache on a disk with these limits.
  Ran on_disk(const std::string& limits, const std::string& script, const Strings& arguments = {}) {
    return with_own_mounts(
        fmt::format("mount -t tmpfs -o {},mode=700 none disk; cp -a cache disk 2>/dev/null; {}", limits, script),
        arguments, {"CLKILN_CACHE_DIR=" + path("disk/cache")});
  }

  const Strings seven_ = application({{"result", writes_7, ""}});
};

TEST_F(Cramped, NothingIsStoredInTheRoomThatIsLeftToApplicationsAndTheSummarySaysSo) {
  for (const auto& [limits, cause] : {std::pair{"size=3m", "MiB free"}, {"nr_inodes=150", "has inodes for only"}}) {
    const Ran ran =
        on_disk(limits, R"("$0" run --summary -- "$@"; "$0" list; "$0" doctor --quick | grep ^FAIL.*cache)", seven_);
    EXPECT_THAT(ran.output, AllOf(StartsWith("result 7\nFAIL"), HasSubstr(cause)));
    EXPECT_THAT(ran.errors, AllOf(HasSubstr("1 error: storing failed"), HasSubstr(cause)));
  }
}

TEST_F(Cramped, RoomIsGivenBackBeforeTheDiskIsFullEvenByARunThatOnlyHits) {
  add_entries(60);
  layered(seven_);
  const std::string script = R"(OPENCL_LAYERS=$LAYER "$@"
    until [ $(df --output=avail disk | tail -1) -ge 4096 ]; do sleep 0.02; done; "$0" list | wc -l)";
  variables_.push_back("LAYER=" + layer_file);
  const Ran ran = on_disk("size=9m", script, seven_);
  ASSERT_THAT(ran.output, StartsWith("result 7\n"));
  EXPECT_THAT(numbers_in(ran.output).back(), AllOf(testing::Gt(20U), testing::Lt(60U)));
}

TEST_F(Cramped, AQuotaThatShowsOnlyInFailingWritesGetsRoomBackToo) {
  add_entries(5);
  EXPECT_EQ(execute({BUILD_FOLDER "/libexec/clkiln-worker", "finish", "", ""}).status, 0);
  EXPECT_EQ(measure_usage(cache()).entries, 5U);
  execute({BUILD_FOLDER "/libexec/clkiln-worker", "finish", "", ""},
          {"LD_PRELOAD=" BUILD_FOLDER "/lib/libfull_quota.so"});
  EXPECT_EQ(measure_usage(cache()).entries, 0U);
}

TEST_F(Cramped, TrimAndClearWorkWithoutAFreeBlockOrInode) {
  layered(seven_);
  add_entries(5);
  remove_tree(cache().path(Part::locks));
  const std::string filling =
      "(cat /dev/zero >disk/filler; for i in $(seq 300); do touch disk/$i || break; done) 2>/dev/null";
  for (const char* command : {"trim 1K", "clear"}) {
    const Ran ran = on_disk("size=2m,nr_inodes=200", fmt::format("{}; \"$0\" {}", filling, command));
    EXPECT_THAT(ran.output, StartsWith("6 entries removed")) << ran.errors;
    EXPECT_EQ(ran.status, 0);
  }
}

TEST_F(Cramped, AHitIsNotUnpackedWherePoclHasOnlyTheRoomToCompile) {
  variables_ = joined(variables_, pocl().variables);
  layered(seven_);
  const Ran ran = with_own_mounts(R"(mount -t tmpfs -o size=3m none disk; "$0" run --summary -- "$@")", seven_,
                                  {"POCL_CACHE_DIR=" + path("disk")});
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, HasSubstr("1 error: its entry is not loaded"));
}

TEST_F(Cramped, AnUnusableTemporaryFolderFailsNoRunAndLosesNoCount) {
  const Strings run = joined({"run", "--summary", "--"}, seven_);
  EXPECT_THAT(clkiln(run, {"TMPDIR=/dev/null/tmp"}).errors, StartsWith("clkiln: 0 of 1 build came"));
  const Ran ran = with_own_mounts(R"(for folder in /tmp /var/tmp /dev/shm; do
    mount --rbind $folder $folder; mount -o remount,bind,ro $folder; done; cd "$PWD"; "$0" "$@")",
                                  run, {"MESA_SHADER_CACHE_DISABLE=true"});
  EXPECT_THAT(ran.errors, HasSubstr("clkiln: 1 of 1 build came"));
  EXPECT_EQ(ran.status, 0);
}

}  // namespace
}  // namespace clkiln
