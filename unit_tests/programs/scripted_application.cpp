// An ordinary OpenCL application whose calls come from its command line, and which prints all that it sees.
// Commands are separated by a lone ";". They are the player's, and a few that only tests need.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/asking.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/player.h"
#include "tools/lib/checks/subject.h"
#include "tools/lib/machine/loader.h"

namespace clkiln::script {

/// Never destroyed, since an exit handler uses it.
Player* player = nullptr;

void print(const std::string& text) { std::fputs(text.c_str(), stdout); }

void in_threads(const Strings& a) {
  Strings results(a.size() - 1);
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < results.size(); ++i)
      threads.emplace_back([&, i] { results[i] = player->result_of(a[0], a[i + 1]); });
  }
  print(join(results, ""));
}

/// Builds and launches a source, while a thread loads the binary of a second one again and again.
void result_while_loading(const Strings& a) {
  const Dispatch& cl = open_loader_with_layers();
  const OwnedProgram other(cl, player->from_source({a[2]}));
  cl.clBuildProgram(other.get(), 0, nullptr, "", nullptr, nullptr);
  auto* context = ask(cl.clGetProgramInfo, CL_PROGRAM_CONTEXT, other.get()).as<cl_context>();
  const DeviceIds device{ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, other.get()).array<cl_device_id>().at(0)};
  const std::string binary = binaries_of(cl, other.get(), device).at(0);
  const std::jthread loader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      load_binaries(cl, context, device, {binary});
      std::this_thread::sleep_for(3ms);
    }
  });
  print(player->result_of(a[0], a[1]));
}

/// Forks again and again while a thread builds. Each child asks about a program, and exits.
void fork_while_building(const Strings& a) {
  cl_program program = player->from_source({a[0]});
  const std::jthread builder([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) player->result_of(a[0], "");
  });
  int good = 0;
  for (int i = 0; i < 200; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(ask(open_loader_with_layers().clGetProgramInfo, CL_PROGRAM_NUM_DEVICES, program).code);
    good += wait_for(child) == 0 ? 1 : 0;
  }
  fmt::print("children {}\n", good);
}

void build_at_exit(const Strings& a) {
  static const std::string& kept = *new std::string(a[0]);
  std::atexit([] { print(player->result_of(kept, "")); });
}

/// Builds, makes a kernel if there is a third argument, calls one of the counting layer's own functions, and builds
/// again.
void call_unknown_function(const Strings& a) {
  const Dispatch& cl = open_loader_with_layers();
  void* address = cl.clGetExtensionFunctionAddressForPlatform(all_platforms(cl).at(0), a[0].c_str());
  const OwnedProgram owned(cl, player->from_source({a[1]}));
  cl_program program = owned.get();
  cl.clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  if (a.size() > 2) cl.clReleaseKernel(cl.clCreateKernel(program, "k", nullptr));
  const void* first = nullptr;
  if (a[0] == "clMakeKernelTEST") first = program;
  if (a[0] == "clMakeKernelOfFirstTEST") first = static_cast<const void*>(&program);
  // All that a relay passes on is given, so that nothing which lies on the stack looks like a program.
  auto* function = reinterpret_cast<cl_int (*)(const void*, ...)>(address);
  const cl_int code = function(first, 1L << 12, -8L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L);
  fmt::print("unknown function {}\n", code);
  cl.clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
}

/// The child ends as `main` would, with its exit handlers.
void fork_and_exit(const Strings& /*a*/) {
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  fmt::print("child {}\n", wait_for(child));
}

/// Takes each step with a callback that throws, and with one that ends its thread.
void leave_through_callbacks(const Strings& a) {
  const Dispatch& cl = open_loader_with_layers();
  cl_program object = player->from_source({a[0]});
  auto* context = ask(cl.clGetProgramInfo, CL_PROGRAM_CONTEXT, object).as<cl_context>();
  cl.clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  for (const std::string step : {"build", "compile", "link"}) {
    const auto take = [&](BuildCallback callback) {
      cl_program program = player->from_source({a[0]});
      if (step == "build") cl.clBuildProgram(program, 0, nullptr, "", callback, nullptr);
      if (step == "compile") cl.clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, callback, nullptr);
      if (step == "link") cl.clLinkProgram(context, 0, nullptr, "", 1, &object, callback, nullptr, nullptr);
      print("returned");
    };
    print(step + ": ");
    try {
      take([](cl_program, void*) { throw std::runtime_error("caught"); });
    } catch (const std::runtime_error& error) {
      print(error.what());
    }
    std::thread(take, [](cl_program, void*) { pthread_exit(nullptr); }).join();
    print(", thread ended\n");
  }
}

/// Sends one signal to the whole process group, and then another to the parent alone. Prints how often the first has
/// come once the second is back. Signals of these numbers are queued, and come in order.
void count_signals(const Strings& /*a*/) {
  static std::atomic<int> first = 0;
  static std::atomic<int> second = 0;
  std::signal(SIGRTMIN + 4, [](int) { ++first; });
  std::signal(SIGRTMIN + 5, [](int) { ++second; });
  kill(0, SIGRTMIN + 4);
  kill(getppid(), SIGRTMIN + 5);
  while (second == 0) std::this_thread::sleep_for(5ms);
  fmt::print("signals {} {}\n", first.load(), second.load());
}

const std::map<std::string, void (*)(const Strings&)> own_commands{
    {"threads", in_threads},
    {"result-while-loading", result_while_loading},
    {"fork", fork_while_building},
    {"fork-and-exit", fork_and_exit},
    {"at-exit", build_at_exit},
    {"unknown-function", call_unknown_function},
    {"leaving-callbacks", leave_through_callbacks},
    {"shell", [](const Strings& a) { fmt::print("shell {}\n", std::system(a[0].c_str())); }},
    {"close-descriptors", [](const Strings&) { closefrom(3); }},
    {"adopt-orphans", [](const Strings&) { prctl(PR_SET_CHILD_SUBREAPER, 1); }},
    {"has-children", [](const Strings&) { fmt::print("children {}\n", waitpid(-1, nullptr, WNOHANG) >= 0); }},
    {"end-abruptly", [](const Strings&) { _exit(0); }},
    {"count-signals", count_signals},
};

int play(const Strings& words) {
  const Dispatch& cl = open_loader_with_layers();
  const std::vector<cl_platform_id> platforms = all_platforms(cl);
  DeviceIds devices = platforms.empty() ? DeviceIds() : devices_to_check(cl, platforms[0]);
  if (const std::string name = variable("TEST_ABSENT_DEVICE"); !name.empty()) {
    devices = absent_devices_of(cl, platforms.at(0));
    std::erase_if(devices,
                  [&](cl_device_id device) { return ask(cl.clGetDeviceInfo, CL_DEVICE_NAME, device).text() != name; });
  }
  if (devices.empty()) return std::puts("no device"), 77;
  if (devices_of(cl, platforms[0]).empty() && variable("TEST_TWO_DEVICES").empty()) devices.resize(1);
  player = new Player(cl, devices);
  for (auto start = words.begin(); start < words.end();) {
    const auto end = std::find(start, words.end(), ";");
    if (own_commands.contains(*start))
      own_commands.at (*start)({start + 1, end});
    else
      print(player->play({start, end}));
    std::fflush(stdout);
    start = end + (end == words.end() ? 0 : 1);
  }
  return 0;
}

}  // namespace clkiln::script

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): a wrong script may abort
  return clkiln::script::play({arguments + 1, arguments + count});
}
