// A fixture for tests on real drivers, with the default settings. Each process gets a new home folder, so that the
// driver's own cache holds no kernel, while the working folder and clkiln's cache live on.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/script.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {

struct TestDriver {
  std::string name;
  Strings variables;
  /// Those that give it a second device, if any do.
  Strings two_devices;
  bool runs_kernels = true;
  bool takes_il = false;
  std::string compiler = "auto";
  /// Otherwise it only compiles for absent ones.
  bool lists_devices = true;
  /// What it needs of scripts/fetch-drivers, if it is run from outside that.
  std::string bed;
};

const TestDriver& pocl();
const TestDriver& rusticl();
const TestDriver& intel_gpu();
/// Ours, with the real compiler of one of NVIDIA's versions. See programs/fake_nvidia.cpp.
TestDriver nvidia_stand_in(const std::string& version = "595");
/// With TEST_DRIVER=environment the one that the environment selects, and otherwise PoCL.
TestDriver usual_driver();
/// These three, or with TEST_DRIVER=environment the one that the environment selects. Intel's comes again, through IGC.
std::vector<TestDriver> test_drivers();

struct Ran {
  int status = 0;
  std::string output;
  std::string errors;
  /// How many sources reached the driver's compiler.
  size_t compiles = 0;
};

inline const std::string writes_v = "kernel void k(global int* out) { *out = V; }\n";
inline const std::string writes_7 = "#define V 7\n" + writes_v;
inline const std::string includes_v = "#include \"v.h\"\n" + writes_v;
/// Needs more registers than an Intel GPU has.
inline const std::string spilling_kernel = R"(
__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global float16* v, int n) {
  int i = get_global_id(0);
  float16 a[8];
  for (int j = 0; j < 8; ++j) a[j] = v[i + j];
  while (n--) for (int j = 0; j < 8; ++j) a[j] = a[j] * a[(j + 1) % 8].yxwzyxwzyxwzyxwz + a[(j + 3) % 8].sfedcba9876543210;
  for (int j = 0; j < 8; ++j) v[i + j] = a[j];
})";
/// Writes specialisation constant 1, which is 7 unless set.
inline const std::string spirv_writes_constant = R"(
 OpCapability Addresses
 OpCapability Kernel
 OpCapability Linkage
 OpMemoryModel Physical64 OpenCL
 OpEntryPoint Kernel %k "k"
 OpDecorate %value SpecId 1
 %void = OpTypeVoid
 %int = OpTypeInt 32 0
 %pointer = OpTypePointer CrossWorkgroup %int
 %type = OpTypeFunction %void %pointer
 %value = OpSpecConstant %int 7
 %k = OpFunction %void None %type
 %out = OpFunctionParameter %pointer
 %start = OpLabel
 OpStore %out %value Aligned 4
 OpReturn
 OpFunctionEnd
)";
inline const Strings ffmpeg_filters = split(
    "ffmpeg -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i testsrc=s=320x240:d=0.2 -vf "
    "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,hwdownload,format=yuv420p -f md5 -",
    " ");
inline const Strings clfft_client = split("clFFT-client -c -x 1024 -y 64 -p 1", " ");

inline const std::string clkiln_path = BUILD_FOLDER "/bin/clkiln";
inline const std::string layer_file = BUILD_FOLDER "/lib/libclkiln.so";
inline const std::string counting_layer = BUILD_FOLDER "/lib/libcounting_layer.so";
/// With this variable no binary of PoCL's is lean, so a miss leaves its entry to a job.
inline const std::string leaves_store_job = "POCL_BINARY_SPECIALIZE_WG=1-1-1";

/// A command that holds the application up until the cache has so many entries, which takes timing out of a test.
inline Strings until_entries(int count) {
  return {"shell", fmt::format("for i in $(seq 900); do [ $(find cache/entries -type f 2>/dev/null | wc -l) -ge {} ] "
                               "&& exit; sleep 0.05; done; exit 1",
                               count)};
}

/// A file of what scripts/fetch-drivers has installed.
std::string fetched(std::string_view name);

/// `where_possible` is for steps that some drivers refuse, or cannot take from a cache.
enum class Hits { none, some, where_possible };

class Machine : public InFolder {
 protected:
  /// Skips the test if the driver is missing.
  void SetUp() override;
  void TearDown() override;
  virtual TestDriver driver() const { return pocl(); }
  /// A shell command that prints the process numbers of the workers that applications of this test have started.
  std::string lists_side_workers() const {
    return fmt::format(
        "for p in $(grep -lszx jobs /proc/[0-9]*/cmdline); do grep -qszx CLKILN_CACHE_DIR={} ${{p%/*}}/environ && "
        "basename ${{p%/*}}; done",
        cache().root());
  }

  Strings environment_for(const std::string& home, const Strings& more_variables) const;
  Ran execute(const Strings& arguments, const Strings& more_variables = {});
  Ran clkiln(Strings arguments, const Strings& more_variables = {});
  /// Whether a test that needs `program` is to be skipped.
  bool lacks(const std::string& program) {
    return variable("TEST_NEEDS_ALL").empty() && execute({"sh", "-c", "command -v \"$0\"", program}).status != 0;
  }
  Ran bare(const Strings& arguments) { return execute(arguments, {"OPENCL_LAYERS=" + counting_layer}); }
  /// Under the layer, and then `flush`.
  Ran layered(const Strings& arguments, Strings more_variables = {});
  Ran layered(const Script& script, const Strings& more_variables = {}) {
    return layered(application(script), more_variables);
  }

  /// Expects the application to see on a miss, and then on a hit, what it sees on the bare driver. Returns the last
  /// run.
  Ran expect_parity(const Strings& arguments, size_t compiles_when_warm = 0);
  Ran expect_parity(const Script& script, size_t compiles_when_warm = 0) {
    return expect_parity(application(script), compiles_when_warm);
  }
  /// The same for a script that has the driver compile each time. `hits` says whether any of its steps hits all the
  /// same.
  Ran expect_same(Hits hits, const Script& script);
  /// For calls on which some drivers crash by themselves. There the test is reported as skipped.
  void expect_same_or_skip(Hits hits, const Script& script);
  /// Expects the line that a launch prints. Where the driver runs no kernel, it expects the machine code that the bare
  /// driver makes for a kernel that writes `value`.
  void expect_result(const Ran& ran, int value);
  /// For a kernel that was linked, came as IL, has others beside it or is for a second device. Of the drivers that run
  /// none, only Debian's Intel driver then still makes that very code. On the others it expects the code that the
  /// bare driver makes in `like`, which is left out where `ran` has been compared with the bare driver already.
  void expect_result_of_other_shape(const Ran& ran, int value, const Script& like = {});

  static Strings application(const Script& script);
  CacheFolder cache() const { return CacheFolder(path("cache")); }
  /// The entry that was used last, with its pieces in its binary.
  Entry latest_entry() const;
  /// Those for which the pieces of all uses are, as plans name them.
  Strings launches_on_record() const;
  Counters counters() const { return read_counters(cache()); }
  /// The words of a command that runs `arguments`, after those of `before`.
  static Strings joined(Strings before, const Strings& arguments);
  static std::string as_command(const Strings& words) {
    std::string command;
    for (const std::string& word : words) command += shell_quoted(word) + " ";
    return command;
  }
  /// Runs a shell script in a mount namespace of its own. It has `clkiln` in "$0", and `arguments` in "$@".
  Ran with_own_mounts(const std::string& script, const Strings& arguments = {}, const Strings& more_variables = {}) {
    return execute(joined({"unshare", "-rm", "sh", "-c", script, clkiln_path}, arguments), more_variables);
  }
  bool has_namespaces() { return execute({"unshare", "-rmpf", "--mount-proc", "true"}).status == 0; }
  /// Takes the finisher's lock, so that none starts and the jobs stay in the spool.
  File keep_finisher_out(const std::string& remote = "") const;
  /// Assembles a SPIR-V file.
  void write_spirv(const std::string& name, const std::string& assembly = spirv_writes_constant);

  /// For every process of the test. Later ones win.
  Strings variables_;

 private:
  /// A folder with what this driver keeps when it only starts.
  std::string shared_start() const;
  Ran expect_same_as(const Ran& expected, Hits hits, const Script& script);

  int processes_ = 0;
};

class OnEachDriver : public Machine, public testing::WithParamInterface<TestDriver> {
 protected:
  TestDriver driver() const override { return GetParam(); }
};

class OnIntelGpu : public Machine {
 protected:
  TestDriver driver() const override;
  /// Whether the driver is one of those since 2023.
  static bool is_recent() { return !variable("TEST_INTEL_FAMILIES").empty(); }
  /// The GPUs that the driver can stand in for.
  static Strings families();
  void stand_in_for(const std::string& family);
};

/// Skips the test unless `present`, or with TEST_NEEDS_ALL fails it.
#define NEEDS(present, what)                                                             \
  if (const bool is_there = (present); !is_there && !variable("TEST_NEEDS_ALL").empty()) \
    FAIL() << "this needs " << (what);                                                   \
  else if (!is_there)                                                                    \
  GTEST_SKIP() << "this needs " << (what)

#define ON_EACH_DRIVER(Suite)                                            \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(test_drivers()), \
                           [](const auto& info) { return info.param.name; })

inline void PrintTo(const TestDriver& driver, std::ostream* stream) { *stream << driver.name; }

}  // namespace clkiln
