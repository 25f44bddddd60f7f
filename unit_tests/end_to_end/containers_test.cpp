// Containers, sandboxes, emulators, and applications that bring their own parts.
#include "runtime/drivers/binaries.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

/// Every process in it ends with the first.
const Strings sandbox{"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"};

class Containers : public Remotes {
 protected:
  void SetUp() override {
    Remotes::SetUp();
    NEEDS(has_namespaces(), "namespaces");
  }
  /// With neither `run` nor `flush`.
  Ran only_layered(const Strings& arguments, const Strings& variables = {}) {
    return execute(arguments, joined({"OPENCL_LAYERS=" + counting_layer + ":" + layer_file}, variables));
  }
  void expect_one_entry_with_launch_code() {
    const std::vector<StoredFile> files = stored_files(cache(), Part::entries);
    ASSERT_THAT(files, testing::SizeIs(1)) << clkiln({"explain"}).output;
    EXPECT_THAT(launches_on_record(), ElementsAre(StartsWith("k/")));
    EXPECT_EQ(counters().errors, 0) << clkiln({"explain"}).output;
  }
};

TEST_F(Containers, AnApplicationThatAdoptsOrphansSeesNoChildOfOursAndItsUploadsArrive) {
  const std::string remote = "file://" + path("shared");
  const Strings building = {"result", writes_v, "-DV=1"};
  const Ran first = only_layered(joined(sandbox, application({building, {"has-children"}})), writer(remote));
  EXPECT_EQ(first.output + first.errors, "result 1\nchildren false\n");
  const Ran second = only_layered(application({{"adopt-orphans"}, building, {"has-children"}}), reader(remote));
  EXPECT_EQ(second.output + second.errors, first.output);
  EXPECT_EQ(counters().remote_hits, 1);
}

TEST_F(Containers, AForkedChildOfTheFirstProcessLeavesTheJobsAloneWhenItExits) {
  variables_.push_back(leaves_store_job);
  const File lock = keep_finisher_out();
  const Ran ran = only_layered(joined(
      sandbox,
      application(
          {{"result", writes_7, ""}, {"fork-and-exit"}, {"shell", "ls cache/spool | wc -l"}, {"has-children"}})));
  EXPECT_EQ(ran.output + ran.errors, "result 7\nchild 0\n1\nshell 0\nchildren false\n");
}

TEST_F(Containers, TheCacheFillsInASandboxThatEndsWithItsApplication) {
  const Strings below_a_shell =
      joined({"sh", "-c", "sh -c '\"$0\" \"$@\"; true' \"$0\" \"$@\"; true"}, application(seven_));
  expect_result(only_layered(joined(sandbox, below_a_shell)), 7);
  expect_one_entry_with_launch_code();
  EXPECT_THAT(list_folder(cache().path(Part::spool)), IsEmpty());
}

TEST_F(Containers, AndWhenTheApplicationRemovesItsHomeAndTemporaryFolder) {
  make_folders("own");
  const Ran ran = only_layered(
      application(
          {{"source", "p", writes_7}, {"build", "p", ""}, {"run", "p"}, {"release", "p"}, {"shell", "rm -r own"}}),
      {"HOME=" + path("own"), "TMPDIR=" + path("own")});
  EXPECT_THAT(ran.output, HasSubstr("shell 0"));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_FALSE(exists("own"));
  expect_one_entry_with_launch_code();
}

TEST_F(Containers, AndOnAWheelsRenamedPoclThatIsGoneAfterwards) {
  const std::string library = real_path(library_candidates("libpocl.so.2").at(0));
  const std::string folder = path("wheel/lib/") + name_of(folder_of(library));
  write(folder + "/libpocl-0a1b2c3d.so", read_file(library));
  add_symbolic_link(folder_of(library) + "/pocl", folder + "/pocl");
  add_symbolic_link("/usr/share", "wheel/share");
  write("wheel.icd", folder + "/libpocl-0a1b2c3d.so\n");
  expect_result(only_layered(application(seven_), {"OCL_ICD_VENDORS=" + path("wheel.icd")}), 7);
  remove_tree("wheel");
  expect_one_entry_with_launch_code();
}

#if defined(__x86_64__) && !defined(CLKILN_SANITIZED)
TEST_F(Containers, AndUnderQemuWhichAlsoReachesTheRemote) {
  if (lacks("qemu-x86_64")) GTEST_SKIP() << "qemu-user is missing";
  const Strings emulated = joined({"qemu-x86_64", "-cpu", "Nehalem"}, application(seven_));
  expect_result(only_layered(emulated, reader("file://" + path("shared"))), 7);
  expect_one_entry_with_launch_code();
}
#endif

TEST_F(Containers, RunPassesEachSignalOnOnce) {
  const Strings counting = joined({clkiln_path, "run", "--"}, application({{"count-signals"}}));
  EXPECT_EQ(execute(counting).output, "signals 1 1\n");
  EXPECT_EQ(execute(joined(joined(sandbox, {"setsid"}), counting)).output, "signals 1 1\n");
}

TEST_F(Containers, RunAsTheFirstProcessWaitsForOrphans) {
  const std::string script =
      "orphan=$(sh -c 'true & echo $!'); while [ -e /proc/$orphan ]; do sleep 0.01; done; exit 3";
  EXPECT_EQ(execute(joined(sandbox, {clkiln_path, "run", "--", "sh", "-c", script})).status, 3);
}

TEST_F(Containers, RootKeepsOutOfTheCacheOfAUserWhoseHomeItHas) {
  NEEDS(geteuid() == 0, "root, who can give files away");
  make_folders("user");
  ASSERT_EQ(chown("user", 54321, 54321), 0);
  const std::string roots_own = home_of_root() + "/.cache/clkiln\n";
  const std::string chosen = "CLKILN_CACHE_DIR=" + path("user/kernels");
  EXPECT_EQ(clkiln({"config", "cache_dir"}, {"HOME=" + path("user"), "CLKILN_CACHE_DIR="}).output, roots_own);
  EXPECT_EQ(clkiln({"config", "cache_dir"}, {chosen, "SUDO_UID=54321"}).output, roots_own);
  EXPECT_EQ(clkiln({"config", "cache_dir"}, {chosen}).output, path("user/kernels\n"));
}

}  // namespace
}  // namespace clkiln
