// NVIDIA's row and finisher, on a fake driver and a fake libcuda.
#include <dlfcn.h>

#include "runtime/cache/store/store.h"
#include "runtime/pipeline/run.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/elf_file.h"
#include "tools/worker/tasks/tasks.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class NvidiaFinisher : public InFolder {
 protected:
  void SetUp() override {
    ASSERT_EQ(CacheFolder(path("cache")).prepare(), "");
    ASSERT_NE(dlopen(BUILD_FOLDER "/fake/libcuda.so.1", RTLD_NOW), nullptr) << dlerror();
  }
  BuildResult build(const std::string& options) {
    return run(runtime_,
               BuildRequest({{.sources = {"kernel void k() {}"}, .options = options}, driver_.context, {gpu_}}));
  }
  /// Does the work of the one job in the spool, and returns what it has to say.
  std::string finish_job() {
    const std::string file =
        runtime_.cache.folder().path(Part::spool, stored_files(runtime_.cache.folder(), Part::spool).at(0).key);
    Event event;
    add_machine_code(
        runtime_, std::get<MachineCodeTask>(open_job(read_file(file)).task), gpu_, [&] { return driver_.context; },
        event);
    remove_tree(file);
    return event.reason;
  }
  size_t jobs() const { return stored_files(runtime_.cache.folder(), Part::spool).size(); }

  testing::NiceMock<FakeDriver> driver_;
  Runtime runtime_{driver_.table, {.cache_dir = path("cache"), .max_size = 1 << 30}, Destination()};
  Device gpu_{driver_.devices[0],
              std::make_shared<Driver>(Driver{find_driver_row("libnvidia-opencl.so.1"), true, "", "one"}), "", "H"};
};

TEST_F(NvidiaFinisher, AHitLoadsTheCodeForItsOwnGpuAndTheApplicationStillGetsPtx) {
  build("-cl-nv-maxrregcount=40");
  EXPECT_EQ(finish_job(), "");
  const BuildResult hit = build("-cl-nv-maxrregcount=40");
  EXPECT_EQ(FakeDriver::loaded(), "GPU 1, 40 registers: binary -cl-nv-maxrregcount=40");
  EXPECT_EQ(hit.records.at(0)->binary, "binary -cl-nv-maxrregcount=40");
  EXPECT_EQ(jobs(), 0U);
}

class NvidiasOwnCache : public NvidiaFinisher {
 protected:
  NvidiasOwnCache() {
    Driver driver = *gpu_.driver;
    driver.variables_at_start = {"CUDA_CACHE_PATH=" + path("own")};
    gpu_.driver = std::make_shared<Driver>(driver);
  }
  /// Lays a file down as the driver does, and returns the code in it.
  std::string leave(const std::string& ptx, const std::string& options, size_t missing = 0) {
    const std::string key =
        fmt::format("Jan  1 2026HOST64sm_90{}{}{} --reserve-null-pointer   -pic=false", ptx, '\0', options);
    std::string code = write_elf({2, {{".text.k", 1, options + "code"}}});
    const std::string file = bytes_of(0x41U) + bytes_of(key.size()) + bytes_of(code.size()) + "checksum" + key + code;
    write(fmt::format("own/d/b/{:014x}", ++files_), file.substr(0, file.size() - missing));
    write("own/index", index_ += bytes_of(0xdb00000000000000 + files_) + bytes_of(file.size()));
    return code;
  }
  uint64_t files_ = 0;
  std::string index_ = bytes_of(0x41U) + std::string(12, '\0');
};

TEST_F(NvidiasOwnCache, GivesTheMachineCodeWithoutAJob) {
  const std::string code = leave("binary -cl-nv-maxrregcount=40", " --maxrregcount 40");
  leave("binary -cl-nv-maxrregcount=41", " --maxrregcount 40");
  build("-cl-nv-maxrregcount=40");
  EXPECT_EQ(jobs(), 0U);
  EXPECT_TRUE(build("-cl-nv-maxrregcount=40").records.at(0)->machine_code == code);
}

TEST_F(NvidiasOwnCache, CodeForOtherOptionsOrCutShortIsLeftUntilAHitFindsTheRightOne) {
  leave("binary -DA", " --maxrregcount 40");
  leave("binary -DB", "", 1);
  for (const char* options : {"-DA", "-DB", "-DA", "-DB"}) {
    for (const Record& record : build(options).records) EXPECT_EQ(record->machine_code, "");
  }
  EXPECT_EQ(jobs(), 2U);
  const std::string code = leave("binary -DA", "");
  build("-DA");
  EXPECT_TRUE(build("-DA").records.at(0)->machine_code == code);
}

TEST_F(NvidiaFinisher, TheDriverLearnsOfAHitsOptionAgainstWarningsOnlyBesideWerror) {
  Strings compiled;
  ON_CALL(driver_, compile).WillByDefault([&](const std::string& options) {
    return compiled.push_back(options), CL_SUCCESS;
  });
  for (const char* options : {"-w -DA", "-w -DA", "-DB", "-Werror", "-DC"}) build(options);
  EXPECT_THAT(compiled, ElementsAre("-w -DA", "-DB", "-w", "-Werror", "-DC"));
}

TEST_F(NvidiaFinisher, AnOptionThatIsNotMatchedKeepsPtxForGood) {
  build("-cl-opt-disable");
  EXPECT_THAT(finish_job(), HasSubstr("-cl-opt-disable has not been matched"));
  build("-cl-opt-disable");
  EXPECT_EQ(FakeDriver::loaded(), "binary -cl-opt-disable");
  EXPECT_EQ(jobs(), 0U);
}

TEST_F(NvidiaFinisher, AGpuInExclusiveModeOrAnUpdatedDriverIsLeftAloneAndTheNextHitAsksAgain) {
  build("");
  set_variable("FAKE_EXCLUSIVE", "1");
  EXPECT_THAT(finish_job(), HasSubstr("exclusive mode"));
  set_variable("FAKE_EXCLUSIVE", "");
  build("");
  const auto old = std::exchange(gpu_.driver, std::make_shared<Driver>(Driver{gpu_.driver->row, true, "", "two"}));
  EXPECT_EQ(finish_job(), "");
  gpu_.driver = old;
  build("");
  EXPECT_EQ(FakeDriver::loaded(), "binary ");
  EXPECT_EQ(jobs(), 1U);
}

}  // namespace
}  // namespace clkiln
