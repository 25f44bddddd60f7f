// Nothing is lost: neither other people's files, nor entries to a reader, nor a good file to a write that fails.
#include "runtime/cache/store/store.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Loss : public Machine {
 protected:
  TestDriver driver() const override { return rusticl(); }
  static Strings writing(int value) { return {"result", writes_v, fmt::format("-DV={}", value)}; }
};

TEST_F(Loss, FilesThatOnlyLookLikeOursOutliveEveryCommand) {
  Strings files{"cache/gauge", "cache/usage", "cache/zero", "cache/journal/merged"};
  for (const PartRow& row : layout) {
    for (const std::string& name :
         {digest("theirs"), std::string("todo.open"), std::string("2024.closed"), std::string("add"),
          std::string("my-0123456789abcdef.cl"), std::string("my-0123456789abcdef.k.elf"),
          std::string("finisher-of-0123456789abcdef")}) {
      if (!row.files.empty()) files.push_back(cache().path(row.part, name));
    }
  }
  make_folders("cache", 0700);
  for (const std::string& file : files) write(file, "theirs");
  execute(split("find cache -type f -exec touch -d 2001-01-01 {} +", " "));
  const auto expect_all_there = [&](const std::string& after) {
    for (const std::string& file : files) EXPECT_EQ(read_file_if_present(file), "theirs") << file << " after " << after;
  };
  expect_result(layered(Script{writing(1), writing(2)}, {"CLKILN_MAX_SIZE=1K"}), 2);
  expect_all_there("a run");
  for (const std::string command : {"stats --zero", "verify --remove", "trim --max-age 1s", "trim 0", "clear"}) {
    clkiln(split(command, " "));
    expect_all_there(command);
  }
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 1U);  // theirs
}

TEST_F(Loss, AReaderRemovesNothing) {
  layered(Script{writing(1), writing(2), writing(3)});
  clkiln({"export", "all"});
  const File lock = keep_finisher_out();
  const Strings reader{"CLKILN_MODE=readonly", "CLKILN_MAX_SIZE=1K"};
  for (const std::string command : {"flush", "trim", "trim --max-age 1ms", "clear", "verify --remove", "import all"})
    clkiln(split(command, " "), reader);
  // It starts a finisher when its journal has grown, here for a destination whose lock is free.
  EXPECT_EQ(execute({BUILD_FOLDER "/libexec/clkiln-worker", "finish", "elsewhere", ""}, reader).status, 0);
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 3U);
}

TEST_F(Loss, AFileWhoseCloseFailsReplacesNothing) {
  layered(Script{writing(1)});
  clkiln({"export", "bundle"});
  const std::string good = read_file("bundle");
  layered(Script{writing(2)});
  const Strings full{"LD_PRELOAD=" BUILD_FOLDER "/lib/libfull_quota.so"};
  const Ran ran = clkiln({"export", "bundle"}, full);
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.errors, HasSubstr("bundle: Disk quota exceeded"));
  EXPECT_EQ(read_file("bundle"), good);
  expect_result(execute(application({writing(3)}), joined(full, {"OPENCL_LAYERS=" + layer_file})), 3);
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 2U);
}

TEST_F(Loss, ClearKeepsTheCounters) {
  layered(Script{writing(1), writing(1)});
  layered(Script{writing(1)});
  clkiln({"clear"});
  EXPECT_EQ(counters().reused, 1);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_EQ(counters().misses, 1);
}

}  // namespace
}  // namespace clkiln
