// Applications and workers are killed at random moments, among other writers. TEST_KILLS sets how many times.
#include <fcntl.h>

#include <csignal>
#include <random>
#include <thread>

#include "runtime/support/os/process.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Killing : public Machine {
 protected:
  pid_t start(const Strings& arguments, const std::string& output) {
    const File file = File::create(output, Access::write);
    return start_child(
        {arguments, environment_for(path("home"), {"OPENCL_LAYERS=" + layer_file}), -1, file.descriptor()});
  }

  /// Those of this test's cache only.
  int kill_workers() const {
    int killed = 0;
    for (const std::string& process : list_folder("/proc")) {
      if (real_path("/proc/" + process + "/exe") != real_path(BUILD_FOLDER "/libexec/clkiln-worker")) continue;
      const File variables = File::open("/proc/" + process + "/environ");
      std::string text;
      error_of([&] { text = variables.read_at(0, 1 << 16); });
      if (contains(text, "CLKILN_CACHE_DIR=" + cache().root()) && kill(std::stoi(process), SIGKILL) == 0) ++killed;
    }
    return killed;
  }
};

TEST_F(Killing, LeavesNoWrongResultNoDamageAndNoLitter) {
  const int wanted = std::max(20, std::atoi(variable("TEST_KILLS").c_str()));
  // Each builds two programs, so that plans come about and are followed.
  const auto program = [](size_t value) {
    const std::string options = fmt::format("-DV={}", value);
    return application({{"result", writes_v, options}, {"result", "enum { another };\n" + writes_v, options}});
  };
  const std::vector<Strings> chores{
      {clkiln_path, "flush"}, {clkiln_path, "flush"}, {clkiln_path, "trim", "40K"}, {clkiln_path, "clear"}};
  std::mt19937 random(1);
  int applications = 0;
  int workers = 0;
  int results = 0;
  while (applications < wanted) {
    const std::array<size_t, 3> values{random() % 4, random() % 4, random() % 4};
    std::vector<pid_t> running;
    for (const size_t value : values) running.push_back(start(program(value), std::to_string(running.size())));
    const pid_t chore = start(chores[random() % chores.size()], "chore");
    std::this_thread::sleep_for(Duration(random() % 200'000));
    kill(running[0], SIGKILL);
    if (random() % 4 == 0) kill(chore, SIGKILL);
    if (random() % 2 == 0) workers += kill_workers();
    for (size_t i = 0; i < running.size(); ++i) {
      const int status = wait_for(running[i]);
      applications += status == 128 + SIGKILL ? 1 : 0;
      if (status == 128 + SIGKILL) continue;
      ASSERT_EQ(read_file(std::to_string(i)), fmt::format("result {0}\nresult {0}\n", values[i]));
      ++results;
    }
    ASSERT_THAT(wait_for(chore), testing::AnyOf(0, 128 + SIGKILL));
  }
  fmt::print("{} applications and {} workers killed, {} results checked, {} hits, {} built ahead\n", applications,
             workers, results, counters().hits, counters().built_ahead);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
  execute({"find", cache().path(Part::tmp), cache().path(Part::claims), "-type", "f", "-exec", "touch", "-d",
           "2 minutes ago", "{}", "+"});
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  for (const Part part : {Part::tmp, Part::spool, Part::claims, Part::runs})
    EXPECT_THAT(list_folder(cache().path(part)), IsEmpty()) << name_of(part);
}

}  // namespace
}  // namespace clkiln
