// Saves the launches that `clkiln run --capture` asks for. It only adds commands to the launch's queue, since waiting
// for anything could deadlock an application that has a user event to set.
#pragma once

#include <atomic>

#include "instruments/capture/snapshot.h"
#include "runtime/program/kernel.h"
#include "runtime/support/os/fork_safety.h"

namespace clkiln {

class Capturer {
 public:
  struct Call {
    cl_command_queue queue = nullptr;
    cl_kernel handle = nullptr;
    LaunchShape shape;
    Events awaited;
  };
  /// Makes the application's launch, after these events.
  using Enqueue = std::function<cl_int(const Events& awaited, cl_event* event)>;
  struct Launched {
    cl_int code = CL_SUCCESS;
    OwnedEvent event;
    /// It ends after the launch and our copies. What waits for the launch must wait for this, or it could change what
    /// we are still copying.
    OwnedEvent end_of_copies;
  };

  Capturer(Runtime& runtime, std::string folder);

  /// Nothing if this launch is not captured, and has not been made.
  std::optional<Launched> launch(const Kernel* kernel, const Call& call, const Enqueue& enqueue);
  /// For the end of the process: gives the driver a moment to call back for the launches that have ended.
  void wait_for_saving();

  ArgumentBook book;
  /// The application has given a user event an error.
  std::atomic<bool> may_have_cancelled = false;

 private:
  struct Pending;

  /// The launch's own folder, if it is wanted and no process has taken its like.
  std::string claim(const std::string& name, const Kernel* kernel, const Call& call);
  std::unique_ptr<Pending> prepare(const std::string& name, const Kernel* kernel, const Call& call,
                                   const std::string& folder);
  /// Returns false, and stops all capturing, if there is none.
  bool take_room(uint64_t bytes);
  void allow_another_try(const std::string& folder);
  /// Has `pending` saved once its events have ended, and returns an event that ends with them.
  OwnedEvent save_at_end(cl_command_queue queue, std::unique_ptr<Pending> pending);
  /// Only its first call for a launch does anything. Returns whether all of its commands have run.
  bool save(const std::shared_ptr<Pending>& pending, bool may_have_succeeded) noexcept;
  void drop_cancelled();
  void write_files(const Pending& pending);
  /// A launch may have been made by now, which an exception would have the layer make again.
  void tell_once(std::string_view subject, std::string_view words, std::string_view reason) noexcept;

  Runtime& runtime_;
  const std::string folder_;
  const CaptureOrder order_;
  const ForkDetector fork_;
  std::atomic<bool> has_stopped_ = false;
  std::atomic<int> saving_ = 0;

  Mutex mutex_;
  std::map<std::string, uint64_t> launches_by_kernel_;
  std::set<std::string> seen_;
  std::set<std::shared_ptr<Pending>> waiting_;
};

}  // namespace clkiln
