#include "runtime/compiler_interface/callback_state.h"

#include <condition_variable>
#include <map>
#include <thread>
#include "runtime/support/os/fork_safety.h"

namespace clkiln {
namespace {

struct Mailbox {
  const Dispatch* keeper = nullptr;
  std::condition_variable_any arrived;
  const std::thread::id caller = std::this_thread::get_id();
  Delivery delivery;
  OwnedProgram program;
  /// The application's, once the call has returned to it.
  BuildCallback callback = nullptr;
  cl_program handle = nullptr;
  void* user_data = nullptr;
};

constinit Mutex mutex_of_mailboxes;

std::map<uintptr_t, Mailbox>& mailboxes() {
  static auto& all = *new std::map<uintptr_t, Mailbox>;
  return all;
}

struct LateCall {
  BuildCallback callback = nullptr;
  cl_program program = nullptr;
  void* user_data = nullptr;
};

[[gnu::noinline]] LateCall put_in_mailbox(cl_program program, uintptr_t number) {
  const std::lock_guard lock(mutex_of_mailboxes);
  const auto found = mailboxes().find(number);
  if (found == mailboxes().end() || found->second.delivery.is_due) return {};
  Mailbox& mailbox = found->second;
  const LateCall late{mailbox.callback, mailbox.handle != nullptr ? mailbox.handle : program, mailbox.user_data};
  if (late.callback != nullptr) {
    mailboxes().erase(found);
    return late;
  }
  mailbox.delivery.is_due = true;
  if (std::this_thread::get_id() != mailbox.caller) mailbox.delivery.on_other_thread = SignalMask::of_this_thread();
  if (mailbox.keeper != nullptr && program != nullptr && mailbox.keeper->clRetainProgram(program) == CL_SUCCESS)
    mailbox.program = OwnedProgram(*mailbox.keeper, program);
  mailbox.arrived.notify_one();
  return {};
}

void CL_CALLBACK deliver(cl_program program, void* number) {
  const LateCall late = put_in_mailbox(program, reinterpret_cast<uintptr_t>(number));
  if (late.callback != nullptr) late.callback(late.program, late.user_data);
}

}  // namespace

CallbackState& CallbackState::operator=(CallbackState&& other) noexcept {
  std::swap(delivery_, other.delivery_);
  std::swap(driver_was_called_, other.driver_was_called_);
  std::swap(program_, other.program_);
  std::swap(number_, other.number_);
  return *this;
}

CallbackState::~CallbackState() {
  if (number_ == 0) return;
  const std::lock_guard lock(mutex_of_mailboxes);
  collect();
  mailboxes().erase(number_);
}

void CallbackState::collect() {
  const auto found = mailboxes().find(number_);
  if (found == mailboxes().end() || !found->second.delivery.is_due) return;
  delivery_ = found->second.delivery;
  program_ = std::move(found->second.program);
  mailboxes().erase(found);
  number_ = 0;
}

cl_int CallbackState::call_and_wait(bool wanted, const DriverCall& call, const Dispatch* keeper,
                                    const std::function<void()>* on_early_return) {
  *this = CallbackState();
  driver_was_called_ = true;
  if (!wanted) return call(nullptr, nullptr);
  static uintptr_t last_number = 0;
  std::unique_lock lock(mutex_of_mailboxes);
  Mailbox& mailbox = mailboxes()[++last_number];
  number_ = last_number;
  mailbox.keeper = keeper;
  lock.unlock();
  const cl_int code = call(deliver, reinterpret_cast<void*>(number_));  // NOLINT(performance-no-int-to-ptr)
  lock.lock();
  if (code == CL_SUCCESS && !mailbox.delivery.is_due && on_early_return != nullptr) {
    lock.unlock();
    (*on_early_return)();
    lock.lock();
  }
  if (code == CL_SUCCESS) mailbox.arrived.wait(lock, [&] { return mailbox.delivery.is_due; });
  collect();
  return code;
}

Delivery CallbackState::hand_over(BuildCallback callback, cl_program program, void* user_data,
                                  const BuildCosts& costs) noexcept {
  if (!driver_was_called_ && costs.calls_back_on_own_thread)
    delivery_.on_other_thread = SignalMask::of_a_worker_thread();
  if (number_ == 0) return delivery_;
  const std::lock_guard lock(mutex_of_mailboxes);
  collect();
  const auto found = mailboxes().find(number_);
  number_ = 0;
  if (found == mailboxes().end()) return delivery_;
  found->second.callback = callback;
  found->second.handle = program;
  found->second.user_data = user_data;
  return delivery_;
}

}  // namespace clkiln
