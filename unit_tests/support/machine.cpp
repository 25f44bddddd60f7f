#include "unit_tests/support/machine.h"

#include <fcntl.h>

#include <csignal>
#include <filesystem>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/jobs/spool.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/intel_gpu/targets.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

/// PoCL's and AMD's logs name a temporary file, which differs from run to run.
std::string without_temporary_names(std::string text) {
  for (const char* start : {"/home-", "/comgr-"}) {
    for (size_t at = 0; (at = text.find(start)) != std::string::npos;)
      text.erase(at, text.find_first_of(": \n", at) - at);
  }
  return text;
}

/// For what is slow to find out and the same in many tests. It lasts while the worker and the packages stay the same.
CacheFolder shared_by_tests() {
  std::string versions;
  for (const char* file : {BUILD_FOLDER "/libexec/clkiln-worker", "/var/lib/dpkg/status"}) {
    if (const auto status = status_of(file)) versions += status->version();
  }
  CacheFolder folder(BUILD_FOLDER "/shared-by-tests/" + digest(versions));
  EXPECT_EQ(folder.prepare(), "");
  return folder;
}

/// Newer Mesa takes seconds to cache its library of built-ins, when it first starts.
void copy_cache_of_mesa(const std::string& from, const std::string& to) {
  make_folders(to);
  for (const std::string& name : list_folder(from)) {
    if (name.starts_with("mesa"))
      std::filesystem::copy(from + "/" + name, to + "/" + name, std::filesystem::copy_options::recursive);
  }
}

void copy_probes(const CacheFolder& from, const CacheFolder& to) {
  for (const StoredFile& file : stored_files(from, Part::probes)) {
    ASSERT_EQ(to.prepare(), "");
    to.write(Part::probes, file.key, read_file(from.path(Part::probes, file.key)));
  }
}

}  // namespace

std::string fetched(std::string_view name) {
  const std::string folder = variable("DRIVERS_FOLDER");
  return fmt::format("{}/{}", folder.empty() ? SOURCE_FOLDER "/.drivers" : folder, name);
}

const TestDriver& pocl() {
  static const TestDriver driver{
      "PoCL", {"OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd"}, {"POCL_DEVICES=pthread basic"}};
  return driver;
}

const TestDriver& rusticl() {
  static const TestDriver driver{"Rusticl",
                                 {"OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd", "RUSTICL_ENABLE=llvmpipe"}};
  return driver;
}

const TestDriver& intel_gpu() {
  static const TestDriver driver{
      "IntelGpu",
      {"OCL_ICD_VENDORS=/etc/OpenCL/vendors/intel.icd", "NEOReadDebugKeys=1", "SetCommandStreamReceiver=1",
       "ProductFamilyOverride=tgllp", "AUBDumpCaptureFileName=/dev/null",
#ifdef CLKILN_SANITIZED
       // AddressSanitizer refuses RTLD_DEEPBIND, and IGC frees with a delete that does not match its new.
       "DisableDeepBind=1",
       "ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:verify_asan_link_order=0"
#endif
      },
      {"CreateMultipleRootDevices=2"},
      false,
      true};
  return driver;
}

TestDriver nvidia_stand_in(const std::string& version) {
  return {.name = "Nvidia" + version,
          .variables = {"OCL_ICD_VENDORS=" BUILD_FOLDER "/fake/libnvidia-opencl.so.1",
                        "LD_LIBRARY_PATH=" BUILD_FOLDER "/fake:" + fetched("nvidia-" + version + "/cuda-compat")},
          .runs_kernels = false,
          .bed = "nvidia-" + version};
}

TestDriver usual_driver() {
  if (variable("TEST_DRIVER") != "environment") return pocl();
  return {"Environment",
          {},
          split(variable("TEST_DRIVER_TWO_DEVICES"), " "),
          variable("TEST_DRIVER_RUNS_NOTHING").empty(),
          !variable("TEST_DRIVER_TAKES_IL").empty(),
          "auto",
          variable("TEST_DRIVER_LISTS_NO_DEVICES").empty()};
}

std::vector<TestDriver> test_drivers() {
  const bool chosen = variable("TEST_DRIVER") == "environment";
  if (chosen && variable("TEST_INTEL_FAMILIES").empty()) return {usual_driver()};
  TestDriver own = chosen ? usual_driver() : intel_gpu();
  own.compiler = "driver";
  TestDriver igc = own;
  igc.name = chosen ? "EnvironmentIgc" : "Igc";
  igc.compiler = "igc";
  return chosen ? std::vector{own, igc} : std::vector{pocl(), rusticl(), own, igc};
}

TestDriver OnIntelGpu::driver() const { return is_recent() ? usual_driver() : intel_gpu(); }

Strings OnIntelGpu::families() {
  Strings names = is_recent() ? split(variable("TEST_INTEL_FAMILIES"), " ") : intel::early_target_names();
  std::erase(names, "xe_hp_sdv");  // as which the driver often crashes
  return names;
}

void OnIntelGpu::stand_in_for(const std::string& family) {
  variables_.push_back("ProductFamilyOverride=" + family);
  if (!variable("HardwareInfoOverride").empty())
    variables_.emplace_back(matches_any({"tgllp", "dg1"}, family) ? "HardwareInfoOverride=1x6x16"
                                                                  : "HardwareInfoOverride=1x4x8");
}

std::string Machine::shared_start() const {
  const std::string system = read_file("/etc/os-release") + variable("OCL_ICD_VENDORS");
  return fmt::format("{}/start-{}", shared_by_tests().root(), digest(system + join(driver().variables, " ")));
}

void Machine::SetUp() {
  variables_ = driver().variables;
  variables_.push_back("CLKILN_CACHE_DIR=" + cache().root());
  variables_.emplace_back("CLKILN_COMPILER=" + driver().compiler);
  NEEDS(driver().bed.empty() || exists(fetched(driver().bed)), "scripts/fetch-drivers " + driver().bed);
  const std::string start = shared_start();
  copy_cache_of_mesa(start, path("home-1"));
  NEEDS(execute(application({})).status == 0, driver().name);
  if (!exists(start)) {
    const TemporaryFolder draft(folder_of(start));
    copy_cache_of_mesa(path("home-1"), draft.path());
    rename_file(draft.path(), start);
  }
  if (driver().compiler == "igc") copy_probes(shared_by_tests(), cache());
}

void Machine::TearDown() {
  if (driver().compiler == "igc" && !HasFailure()) copy_probes(cache(), shared_by_tests());
}

Strings Machine::environment_for(const std::string& home, const Strings& more_variables) const {
  make_folders(home);
  Strings variables = environment();
  std::erase_if(variables, [](const std::string& entry) {
    return matches_any({"CLKILN_*", "XDG_*", "AWS_*", "CONDA_PREFIX", "OPENCL_LAYERS"}, variable_name(entry));
  });
  for (const Strings& list :
       {Strings{"HOME=" + home, "MESA_SHADER_CACHE_DIR=" + home, "COMPILE_COUNT=" + home + "/count"}, variables_,
        more_variables}) {
    for (const std::string& entry : list)
      assign(variables, variable_name(entry), value_in({entry}, variable_name(entry)));
  }
  return variables;
}

Ran Machine::execute(const Strings& arguments, const Strings& more_variables) {
  const std::string home = path(fmt::format("home-{}", ++processes_));
  const Strings variables = environment_for(home, more_variables);
  if (processes_ > 1) copy_cache_of_mesa(path("home-1"), home);  // the first process only starts the driver
  const File output = File::create(home + "/output", Access::write);
  const File errors = File::create(home + "/errors", Access::write);
  const int status = wait_for(start_child({arguments, variables, -1, output.descriptor(), errors.descriptor()}));
  return {status, without_temporary_names(read_file(home + "/output")), read_file(home + "/errors"),
          read_file_if_present(home + "/count").value_or("").size()};
}

Ran Machine::clkiln(Strings arguments, const Strings& more_variables) {
  arguments.insert(arguments.begin(), clkiln_path);
  return execute(arguments, more_variables);
}

Ran Machine::layered(const Strings& arguments, Strings more_variables) {
  more_variables.insert(more_variables.begin(), fmt::format("OPENCL_LAYERS={}:{}", counting_layer, layer_file));
  Ran ran = execute(arguments, more_variables);
  const Ran flush = clkiln({"flush"}, more_variables);
  EXPECT_EQ(flush.status, 0) << flush.errors;
  return ran;
}

Ran Machine::expect_parity(const Strings& arguments, size_t compiles_when_warm) {
  const Ran expected = bare(arguments);
  EXPECT_EQ(expected.status, 0) << expected.errors;
  EXPECT_GT(expected.compiles, 0U);
  Ran ran;
  for (const char* run : {"the first run", "the second run"}) {
    ran = layered(arguments);
    EXPECT_EQ(ran.status, 0) << "in " << run << ": " << ran.errors;
    EXPECT_EQ(ran.output, expected.output) << "in " << run;
    EXPECT_THAT(ran.errors, Not(HasSubstr("clkiln:")));
  }
  // With IGC, only the calls that the driver must refuse reach it.
  EXPECT_THAT(ran.compiles, testing::AnyOf(compiles_when_warm, driver().compiler == "igc" ? 0 : compiles_when_warm))
      << clkiln({"explain"}).output;
  EXPECT_EQ(counters().errors, 0) << clkiln({"explain"}).output;
  return ran;
}

Ran Machine::expect_same(Hits hits, const Script& script) {
  return expect_same_as(bare(application(script)), hits, script);
}

Ran Machine::expect_same_as(const Ran& expected, Hits hits, const Script& script) {
  EXPECT_EQ(expected.status, 0) << "on the bare driver: " << expected.errors;
  EXPECT_NE(expected.output, "") << "on the bare driver";
  Ran ran;
  int64_t hits_before = 0;
  size_t entries_before = 0;
  for (const char* run : {"the first run", "the second run"}) {
    hits_before = counters().hits;
    entries_before = stored_files(cache(), Part::entries).size();
    ran = layered(script);
    EXPECT_EQ(ran.status, 0) << "in " << run << ": " << ran.errors;
    EXPECT_EQ(ran.output, expected.output) << "in " << run << ": " << ran.errors;
  }
  const bool has_hit = counters().hits > hits_before;
  const bool has_stored = stored_files(cache(), Part::entries).size() > entries_before;
  const bool has_excuse = hits == Hits::where_possible && (counters().bypassed > 0 || !has_stored);
  EXPECT_TRUE(has_excuse || has_hit == (hits != Hits::none)) << "in the second run: " << clkiln({"explain"}).output;
  EXPECT_EQ(counters().errors, 0) << clkiln({"explain"}).output;
  return ran;
}

void Machine::expect_same_or_skip(Hits hits, const Script& script) {
  const Ran expected = bare(application(script));
  if (expected.status == 128 + SIGABRT || expected.status == 128 + SIGSEGV) GTEST_SKIP() << "the bare driver crashes";
  expect_same_as(expected, hits, script);
}

void Machine::expect_result(const Ran& ran, int value) {
  std::string expected = fmt::format("result {}\n", value);
  if (!driver().runs_kernels) {
    Strings setup = variables_;
    std::erase_if(setup, [](const std::string& entry) { return entry.starts_with("CLKILN_"); });
    const std::string file = fmt::format("{}/{}-{}", shared_by_tests().root(), digest(join(setup, " ")), value);
    const auto known = !driver().name.starts_with("Environment") ? read_file_if_present(file) : std::nullopt;
    expected = known ? *known : bare(application({{"result", writes_v, fmt::format("-DV={}", value)}})).output;
    if (!known && contains(expected, "\ncode ")) replace_file(file, expected);
    ASSERT_THAT(expected, HasSubstr("\ncode "));
  }
  EXPECT_THAT(ran.output, HasSubstr(expected)) << ran.errors;
}

void Machine::expect_result_of_other_shape(const Ran& ran, int value, const Script& like) {
  if (driver().runs_kernels || !driver().name.starts_with("Environment")) return expect_result(ran, value);
  ASSERT_THAT(ran.output, testing::ContainsRegex("result [^\n]*\ncode ")) << ran.errors;
  const auto last_launch = [](const std::string& output) { return output.substr(output.rfind("result ")); };
  if (like.empty()) return;
  EXPECT_EQ(last_launch(ran.output), last_launch(bare(application(like)).output));
}

Entry Machine::latest_entry() const {
  const CacheKey key = stored_files(cache(), Part::entries).at(0).key;
  return with_all_pieces({cache().root()}, read_entry(cache(), key).value_or(Entry()));
}

Strings Machine::launches_on_record() const {
  Strings launches;
  for (const DatedUse& dated : all_uses(cache())) {
    for (const UsedPiece& piece : dated.use.pieces) {
      if (read_piece(cache(), piece.key)) launches.push_back(launch_of_piece(piece.name));
    }
  }
  return launches;
}

Strings Machine::joined(Strings before, const Strings& arguments) {
  before.insert(before.end(), arguments.begin(), arguments.end());
  return before;
}

File Machine::keep_finisher_out(const std::string& remote) const {
  EXPECT_EQ(cache().prepare(), "");
  const Spool spool(cache(), {remote}, false);
  File lock;
  while (!(lock = spool.lock_of_finisher())) usleep(10'000);
  return lock;
}

Strings Machine::application(const Script& script) {
  Strings words{BUILD_FOLDER "/bin/scripted_application"};
  for (const Strings& command : script) {
    words.insert(words.end(), command.begin(), command.end());
    words.emplace_back(";");
  }
  return words;
}

void Machine::write_spirv(const std::string& name, const std::string& assembly) {
  write(name + ".txt", assembly);
  const Ran ran = execute({"spirv-as", "--target-env", "spv1.1", name + ".txt", "-o", name});
  ASSERT_EQ(ran.status, 0) << ran.errors;
}

}  // namespace clkiln
