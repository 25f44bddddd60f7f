// Given a callback, some drivers return at once and build on. Such a step runs on a thread of ours, which lets the
// application's call return when the driver's has, and later stores the entry and calls the application.
// A step that has ended sooner, such as a hit, still calls the application from a thread of ours, as that driver would.
#pragma once

#include <atomic>
#include <list>

#include <condition_variable>
#include "runtime/program/program.h"
#include "runtime/support/os/fork_safety.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

class BackgroundSteps {
 public:
  struct Callback {
    BuildCallback function;
    cl_program program;
    void* user_data;
  };

  /// `release` carries out a release that was put off.
  explicit BackgroundSteps(cl_int(CL_API_CALL* release)(cl_program)) : release_(release) {}

  /// In place of Program::build.
  Ending take(std::shared_ptr<Program> program, Step step, ApiArguments arguments);
  /// For a step that has ended: calls the application on a new thread. Returns false if there is none to be had.
  [[nodiscard]] bool call_back(const Callback& callback, const SignalMask& mask) noexcept;
  /// Returns once the program's state is that of its latest step. Null stands for all programs.
  void wait_for(cl_program handle);
  /// Whether a step still needs the program, and will release it in the application's place.
  bool puts_off_release(cl_program handle);

 private:
  struct Running {
    cl_program handle;
    ForkDetector fork;
    /// The application's call may return.
    bool goes_on = false;
    std::optional<Ending> ending;
    bool owes_release = false;
  };
  using Pointer = std::shared_ptr<Running>;

  void carry_out(std::list<Pointer> node, std::shared_ptr<Program> program, Step step, ApiArguments arguments);
  /// Moves the step from `node` to those that go on. It allocates nothing, since it must not fail while the driver
  /// builds.
  void let_caller_go(std::list<Pointer>& node);
  /// Calls the application, and takes the step off the list.
  void end(const Pointer& running, const Callback& callback, const SignalMask& mask);
  /// The driver must not be taken down under a thread that is storing.
  void wait_at_exit();

  cl_int (*const release_)(cl_program);
  Mutex mutex_;
  std::condition_variable_any changed_;
  /// Those that go on, until their callbacks have returned.
  std::list<Pointer> running_;
  std::atomic<bool> any_so_far_ = false;
  bool exiting_ = false;
};

}  // namespace clkiln
