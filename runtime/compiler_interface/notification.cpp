#include "runtime/compiler_interface/notification.h"

#include <condition_variable>
#include <mutex>

namespace clkiln {
namespace {

struct Mailbox {
  const Dispatch* keeper = nullptr;
  std::mutex mutex;
  std::condition_variable arrived;
  Notice notice;
};

void CL_CALLBACK deliver(cl_program program, void* user_data) {
  auto& mailbox = *static_cast<Mailbox*>(user_data);
  const std::lock_guard lock(mailbox.mutex);
  mailbox.notice.given = true;
  if (mailbox.keeper != nullptr && program != nullptr && mailbox.keeper->clRetainProgram(program) == CL_SUCCESS) {
    mailbox.notice.program = OwnedProgram(*mailbox.keeper, program);
  }
  mailbox.arrived.notify_one();
}

}  // namespace

cl_int call_and_wait(const Dispatch& cl, bool wanted, const DriverCall& call, Notice& notice, bool keep_program) {
  if (!wanted) return call(nullptr, nullptr);
  Mailbox mailbox;
  mailbox.keeper = keep_program ? &cl : nullptr;
  const cl_int code = call(deliver, &mailbox);
  std::unique_lock lock(mailbox.mutex);
  if (code == CL_SUCCESS) mailbox.arrived.wait(lock, [&] { return mailbox.notice.given; });
  notice = std::move(mailbox.notice);
  return code;
}

}  // namespace clkiln
