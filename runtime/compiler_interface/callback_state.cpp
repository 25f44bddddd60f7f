#include "runtime/compiler_interface/callback_state.h"

#include <condition_variable>
#include <map>

namespace clkiln {
namespace {

struct Mailbox {
  const Dispatch* keeper = nullptr;
  std::condition_variable arrived;
  bool given = false;
  OwnedProgram program;
  /// The application's, once the call has returned to it.
  BuildCallback callback = nullptr;
  cl_program handle = nullptr;
  void* user_data = nullptr;
};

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
  const std::lock_guard lock(CallbackState::mutex());
  const auto found = mailboxes().find(number);
  if (found == mailboxes().end() || found->second.given) return {};
  Mailbox& mailbox = found->second;
  const LateCall late{mailbox.callback, mailbox.handle != nullptr ? mailbox.handle : program, mailbox.user_data};
  if (late.callback != nullptr) {
    mailboxes().erase(found);
    return late;
  }
  mailbox.given = true;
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

std::mutex& CallbackState::mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

CallbackState& CallbackState::operator=(CallbackState&& other) noexcept {
  std::swap(given_, other.given_);
  std::swap(program_, other.program_);
  std::swap(number_, other.number_);
  return *this;
}

CallbackState::~CallbackState() {
  if (number_ == 0) return;
  const std::lock_guard lock(mutex());
  collect();
  mailboxes().erase(number_);
}

void CallbackState::collect() {
  const auto found = mailboxes().find(number_);
  if (found == mailboxes().end() || !found->second.given) return;
  given_ = true;
  program_ = std::move(found->second.program);
  mailboxes().erase(found);
  number_ = 0;
}

cl_int CallbackState::call_and_wait(bool wanted, const DriverCall& call, const Dispatch* keeper,
                                    const std::function<void()>* on_early_return) {
  *this = CallbackState();
  if (!wanted) return call(nullptr, nullptr);
  static uintptr_t last_number = 0;
  std::unique_lock lock(mutex());
  Mailbox& mailbox = mailboxes()[++last_number];
  number_ = last_number;
  mailbox.keeper = keeper;
  lock.unlock();
  const cl_int code = call(deliver, reinterpret_cast<void*>(number_));  // NOLINT(performance-no-int-to-ptr)
  lock.lock();
  if (code == CL_SUCCESS && !mailbox.given && on_early_return != nullptr) {
    lock.unlock();
    (*on_early_return)();
    lock.lock();
  }
  if (code == CL_SUCCESS) mailbox.arrived.wait(lock, [&] { return mailbox.given; });
  collect();
  return code;
}

bool CallbackState::hand_over(BuildCallback callback, cl_program program, void* user_data) noexcept {
  if (number_ == 0) return given_;
  const std::lock_guard lock(mutex());
  collect();
  const auto found = mailboxes().find(number_);
  number_ = 0;
  if (found == mailboxes().end()) return given_;
  found->second.callback = callback;
  found->second.handle = program;
  found->second.user_data = user_data;
  return given_;
}

}  // namespace clkiln
