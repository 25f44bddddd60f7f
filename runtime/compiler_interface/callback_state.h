// The driver gets a callback of ours in place of the application's, which must not run before our own state is right.
#pragma once

#include <functional>

#include "runtime/drivers/driver_habits.h"
#include "runtime/support/opencl.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

/// How the application is to be called back.
struct Delivery {
  bool is_due = false;
  /// If it is set, the call comes from a thread other than the caller's, and that blocks these signals.
  std::optional<SignalMask> on_other_thread;
};

/// Whether the driver has called back, and from where. Drivers differ in that, so the application is called as we were.
/// The driver holds only a number, so a callback that comes late, or twice, touches nothing that is gone.
class CallbackState {
 public:
  using DriverCall = std::function<cl_int(BuildCallback, void* user_data)>;

  CallbackState() = default;
  /// For a step that the driver has not seen.
  explicit CallbackState(bool given) : delivery_{given} {}
  CallbackState(CallbackState&& other) noexcept { *this = std::move(other); }
  CallbackState& operator=(CallbackState&& other) noexcept;
  ~CallbackState();

  /// Makes `call`, with a callback if `wanted`. If the driver carries on in the background, calls `on_early_return` and
  /// waits. With a `keeper`, retains the program that the driver calls back with.
  cl_int call_and_wait(bool wanted, const DriverCall& call, const Dispatch* keeper = nullptr,
                       const std::function<void()>* on_early_return = nullptr);
  /// Returns how the application is to be called now, which `costs` tell for a step that the driver has not seen. If
  /// the driver has returned an error and is yet to call back, that will go to `callback`, with `program` unless that
  /// is null.
  Delivery hand_over(BuildCallback callback, cl_program program, void* user_data, const BuildCosts& costs) noexcept;
  /// What a link called back with. After a failure, it may be a program that the call does not return.
  OwnedProgram take_program() { return std::move(program_); }

 private:
  /// With the lock held.
  void collect();

  Delivery delivery_;
  bool driver_was_called_ = false;
  OwnedProgram program_;
  /// Not zero while the driver may call.
  uintptr_t number_ = 0;
};

}  // namespace clkiln
