// Jobs, from the application that spools them to the scheduler that works them off.
#include <fcntl.h>

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/scheduling/scheduler.h"
#include "tools/lib/upkeep/opening_jobs.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"
#include "unit_tests/support/starved_holder.h"

namespace clkiln {
namespace {

class Spooling : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    variables_.push_back(leaves_store_job);
  }
  static Strings writing(int value) { return application({{"result", writes_v, fmt::format("-DV={}", value)}}); }
  /// Runs an application while no finisher can start, and returns the file of its job.
  std::string spool(int value, const Strings& variables = {}) {
    if (!lock_) lock_ = keep_finisher_out();
    const Strings before = list_folder(cache().path(Part::spool));
    expect_result(execute(writing(value), joined({"OPENCL_LAYERS=" + layer_file}, variables)), value);
    Strings added;
    std::ranges::set_difference(list_folder(cache().path(Part::spool)), before, std::back_inserter(added));
    return cache().path(Part::spool, added.at(0));
  }
  static void edit(const std::string& path, const std::function<void(Job&)>& change) {
    Job job = open_job(read_file(path));
    change(job);
    replace_file(path, seal_job(job));
  }
  uint64_t room_on_disk() {
    uint64_t room = 0;
    for (const std::string& size : split(execute({"find", "cache", "-printf", "%s "}).output, " "))
      room += room_for(std::stoull(size));
    return room;
  }

  File lock_;
};

TEST_F(Spooling, AJobThatCrashesIsCountedOneThatIsDamagedGoesAndOneForAnotherDeviceStays) {
  write(spool(1), "KILNJOB and no more");
  const std::string foreign = spool(2);
  edit(foreign, [](Job& job) { std::get<StoreTask>(job.task).stored.key_inputs.facts.back().value = "another"; });
  write("broken/libOpenCL.so.1", read_file(BUILD_FOLDER "/lib/libaborting.so"));
  edit(spool(3), [&](Job& job) { job.environment.loader = path("broken/libOpenCL.so.1"); });
  spool(4);
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_THAT(list_folder(cache().path(Part::spool)), ElementsAre(name_of(foreign)));
  EXPECT_EQ(counters().errors, 1);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("the worker ended with status 134"));
  EXPECT_EQ(layered(writing(4)).compiles, 0U);
}

TEST_F(Spooling, ARunThatGoesOnAfterAClearLeavesNoTrailBehind) {
  lock_ = keep_finisher_out();
  Script script;
  for (const char* options : {"-DV=1", "-DV=2", "-DV=3"}) script.push_back({"result", writes_v, options});
  script.insert(script.end() - 1, {"shell", "test -n \"$(ls cache/runs)\" && " + shell_quoted(clkiln_path) + " clear"});
  EXPECT_THAT(layered(script).output, HasSubstr("shell 0"));
  EXPECT_THAT(list_folder(cache().path(Part::runs)), IsEmpty());
}

TEST_F(Spooling, TheHighestPriorityStartsFirst) {
  ASSERT_EQ(cache().prepare(), "");
  Scheduler scheduler({.cache_dir = cache().root(), .max_size = 1 << 30}, 1);
  std::vector<Priority> order;
  for (const Priority priority : {Priority::entry, Priority::brief, Priority::improvement}) {
    Job job = make_job(std::string(64, 'a'), RebuildTask(), {}, {});
    job.priority = priority;
    scheduler.add(job, [&order, priority](const JobReport& report) {
      EXPECT_EQ(report.note, "it has no recipe");
      order.push_back(priority);
    });
  }
  EXPECT_TRUE(scheduler.run_for(std::nullopt));
  EXPECT_THAT(order, ElementsAre(Priority::brief, Priority::entry, Priority::improvement));
}

TEST_F(Spooling, AFlushThatRunsOutOfTimeFailsAndLosesNothing) {
  const std::string job = spool(1);
  {
    const File held = File::must_open(job, Access::read_and_write);
    ASSERT_TRUE(held.try_lock());
    const Ran ran = clkiln({"flush", "--timeout", "0.2"});
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.errors, HasSubstr("still pending"));
  }
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_EQ(layered(writing(1)).compiles, 0U);
}

TEST_F(Spooling, AFolderThatTheApplicationsJobHasDeletedStaysDeleted) {
  int value = 0;
  for (const std::string name : {"POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) {
    make_folders("scratch/own");
    spool(++value, {name + "=" + path("scratch/own"), "TMPDIR=" + path("scratch")});
    remove_tree("scratch");
    EXPECT_EQ(clkiln({"flush"}).status, 0);
    EXPECT_FALSE(exists("scratch")) << name;
    EXPECT_EQ(stored_files(cache(), Part::entries).size(), value) << name;
  }
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Spooling, AJobWritesNothingIntoTheFoldersOfItsApplication) {
  const Script script{{"source", "a", writes_7}, {"compile", "a", ""}, {"link", "p", "", "a"}, {"run", "p"}};
  const Strings listing{"find", "own", "-printf", "%p %i %T@\n"};
  make_folders("own");
  lock_ = keep_finisher_out();
  execute(application(script), {"OPENCL_LAYERS=" + layer_file, "HOME=" + path("own"), "TMPDIR=" + path("own")});
  const std::string before = execute(listing).output;
  ASSERT_THAT(before, HasSubstr("program.bc"));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_EQ(execute(listing).output, before);
  EXPECT_EQ(layered(script).compiles, 0U);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Spooling, AHeaderThatHasBeenDeletedIsTakenFromTheCopy) {
  const Script script{{"result", includes_v, "-I headers"}};
  write("headers/v.h", "#define V 4");
  lock_ = keep_finisher_out();
  execute(application(script), {"OPENCL_LAYERS=" + layer_file});
  remove_tree("headers");
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  write("headers/v.h", "#define V 4");
  EXPECT_EQ(layered(script).compiles, 0U) << clkiln({"explain"}).output;
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Spooling, AFlushTakesAJobOverFromAStarvedWorker) {
  const std::string job = spool(1);
  const File held = File::must_open(job, Access::read_and_write);
  held.lock_shared();
  const StarvedHolder worker(cache(), digest("job spool" + name_of(job)));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_EQ(layered(writing(1)).compiles, 0U);
}

TEST_F(Spooling, TheFinisherEndsThoughItCanRemoveNeitherAJobNorATrail) {
  NEEDS(has_namespaces(), "namespaces");
  lock_ = keep_finisher_out();
  execute(application({{"result", writes_v, "-DV=1"}, {"result", writes_v, "-DV=2"}, {"end-abruptly"}}),
          {"OPENCL_LAYERS=" + layer_file});
  lock_ = {};
  const std::string script = R"(for part in spool runs; do mount --bind -o ro cache/$part cache/$part; done; "$@")";
  EXPECT_EQ(with_own_mounts(script, {BUILD_FOLDER "/libexec/clkiln-worker", "finish", "", ""}).status, 0);
  EXPECT_THAT(list_folder(cache().path(Part::spool)), testing::SizeIs(2));
  EXPECT_THAT(list_folder(cache().path(Part::runs)), testing::SizeIs(1));
}

TEST_F(Spooling, AJobUsesTheLoaderThatItsApplicationHad) {
  write("own/libOpenCL.so.1", read_file(loader_candidates().at(0)));
  const Job job = open_job(read_file(spool(1, {"LD_LIBRARY_PATH=" + path("own")})));
  EXPECT_EQ(job.environment.loader, path("own/libOpenCL.so.1"));
}

TEST_F(Spooling, TheWholeFolderStaysWithinItsLimitWhileAJobIsStillWaiting) {
  constexpr uint64_t limit = 200 << 10;
  variables_.emplace_back("CLKILN_MAX_SIZE=200K");
  // This process lives on, so a job that waits for its launches is not due and the finisher has to stay.
  edit(spool(1), [](Job& job) {
    job.task = UploadTask{.awaits_more = true};
    job.origin = make_job("", UploadTask(), {}, {}).origin;
  });
  lock_ = {};
  const std::string padding = "\n/*" + std::string(20'000, 'x') + "*/";
  Script script;
  for (int i = 0; i < 12; ++i) {
    write(fmt::format("{}/v.h", i), fmt::format("#define V {}{}", i, padding));
    script.push_back({"result", includes_v + padding + std::string(i, ' '), fmt::format("-I {}", i)});
  }
  const Strings debugging =
      joined({"OPENCL_LAYERS=" + layer_file, "CLKILN_DEBUG=on", "CLKILN_DEBUG_OPTIMIZED=on"}, rusticl().variables);
  expect_result(execute(application(script), debugging), 11);
  for (int waits = 0; waits < 200 && room_on_disk() > limit; ++waits) usleep(50'000);
  EXPECT_LE(room_on_disk(), limit);
  EXPECT_THAT(list_folder(cache().path(Part::spool)), testing::SizeIs(1));
  execute(application({script.back()}), debugging);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_LE(room_on_disk(), limit);
}

TEST_F(Spooling, AJobOfVersion1GivesAnEntryUnderTodaysKey) {
  const std::string path = spool(1);
  const Job today = open_job(read_file(path));
  Job old = open_job(read_file(SOURCE_FOLDER "/unit_tests/fixtures/1-spool/job"));
  auto& task = std::get<StoreTask>(old.task);
  EXPECT_EQ(task.stored.recipe.options, "-DV=7");
  EXPECT_THAT(old.environment.driver_library, HasSubstr("libpocl"));
  EXPECT_EQ(old.origin.host, "host");
  EXPECT_EQ(old.destination.remote, "");

  // The same job, but for the name of this machine's device, and its driver.
  task.device_name = std::get<StoreTask>(today.task).device_name;
  remove_tree(path);
  write(cache().path(Part::spool, old.key), seal_job({old.key, old.task, today.environment, {}, {}, today.origin}));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_THAT(list_folder(cache().path(Part::spool)), IsEmpty());
  EXPECT_EQ(layered(writing(7)).compiles, 0U);
  EXPECT_EQ(counters().errors, 0);
}

}  // namespace
}  // namespace clkiln
