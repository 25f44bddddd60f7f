
#include "runtime/support/os/resources.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using ControlGroups = InFolder;
constexpr uint64_t gibibyte = uint64_t{1} << 30;

TEST_F(ControlGroups, TheTightestLimitOfVersion2AboveTheProcessHolds) {
  write("proc/self/cgroup", "0::/pod/job\n");
  write("proc/meminfo", "MemTotal: 99000000 kB\nMemAvailable: 64000000 kB\n");
  write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/memory.max", "max\n");
  write("sys/fs/cgroup/pod/job/memory.max", std::to_string(4 * gibibyte));
  write("sys/fs/cgroup/pod/job/memory.current", std::to_string(2 * gibibyte));
  write("sys/fs/cgroup/pod/job/memory.stat", fmt::format("anon 1\ninactive_file {}\n", gibibyte));
  const Resources resources = available_resources(path(""));
  EXPECT_EQ(resources.quota, 1.5);
  EXPECT_EQ(resources.free_memory, 3 * gibibyte);
}

TEST_F(ControlGroups, ThoseOfVersion1HoldToo) {
  write("proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "300000\n");
  write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", std::to_string(2 * gibibyte));
  const Resources resources = available_resources(path(""));
  EXPECT_EQ(resources.quota, 3);
  EXPECT_EQ(resources.free_memory, 2 * gibibyte);
}

TEST_F(ControlGroups, Version1CountsTheGroupsBelowAndNamesItsControllersInEitherOrder) {
  write("proc/self/cgroup", "4:memory:/outside/job\n3:cpuacct,cpu:/outside/job\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", std::to_string(3 * gibibyte));
  write("sys/fs/cgroup/memory/memory.stat",
        fmt::format("inactive_file 0\nhierarchical_memory_limit {}\ntotal_inactive_file {}\n", 4 * gibibyte,
                    2 * gibibyte));
  const Resources resources = available_resources(path(""));
  EXPECT_EQ(resources.quota, 2);
  EXPECT_EQ(resources.free_memory, 3 * gibibyte);
}

TEST(Guesses, FitIntoTheCoresTheQuotaAndTheMemory) {
  EXPECT_EQ(guesses_that_fit({.cores = 1}), 0U);
  EXPECT_EQ(guesses_that_fit({.cores = 16}), 16U);
  EXPECT_EQ(guesses_that_fit({.cores = 16, .quota = 4}), 3U);
  EXPECT_EQ(guesses_that_fit({.cores = 16, .quota = 1.5}), 0U);
  EXPECT_EQ(guesses_that_fit({.cores = 16, .free_memory = 5 * gibibyte / 2}), 2U);
}

}  // namespace
}  // namespace clkiln
