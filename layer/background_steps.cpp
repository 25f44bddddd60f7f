#include "layer/background_steps.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "runtime/support/os/process.h"

namespace clkiln {

Ending BackgroundSteps::take(std::shared_ptr<Program> program, Step step, ApiArguments arguments) {
  Pointer running;
  try {
    running = std::make_shared<Running>(Running{program->handle()});
    const BlockedSignals blocked;
    std::thread(&BackgroundSteps::carry_out, this, std::list{running}, program, step, arguments).detach();
  } catch (const std::exception&) {
    return program->build(step, arguments);  // there is no thread to be had
  }
  program.reset();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running->goes_on || running->ending; });
  return running->goes_on ? Ending() : *running->ending;
}

bool BackgroundSteps::call_back(const Callback& callback, const SignalMask& mask) noexcept {
  Pointer running;
  try {
    running = std::make_shared<Running>(Running{.handle = callback.program, .ending = Ending()});
    std::list node{running};
    let_caller_go(node);
    const BlockedSignals blocked;
    std::thread(&BackgroundSteps::end, this, running, callback, mask).detach();
    return true;
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    running_.remove(running);
    return false;  // there is no thread to be had
  }
}

void BackgroundSteps::carry_out(std::list<Pointer> node, std::shared_ptr<Program> program, Step step,
                                ApiArguments arguments) {
  const Pointer running = node.front();
  const std::function<void()> on_early_return = [this, &node] { let_caller_go(node); };
  arguments.on_early_return = &on_early_return;
  const Ending ending = program->build(step, arguments);
  program.reset();
  std::unique_lock lock(mutex_);
  running->ending = ending;
  changed_.notify_all();
  if (!running->goes_on) return;
  lock.unlock();
  end(running, {arguments.callback, running->handle, arguments.user_data},
      ending.delivery.on_other_thread.value_or(SignalMask::of_a_worker_thread()));
}

void BackgroundSteps::let_caller_go(std::list<Pointer>& node) {
  const std::lock_guard lock(mutex_);
  if (node.empty()) return;
  node.front()->goes_on = true;
  running_.splice(running_.end(), node);
  static std::atomic<BackgroundSteps*> latest = nullptr;  // a loader that is loaded again gets a new layer
  if (latest.exchange(this) == nullptr) std::atexit([] { latest.load()->wait_at_exit(); });
  any_so_far_ = true;
  changed_.notify_all();
}

void BackgroundSteps::end(const Pointer& running, const Callback& callback, const SignalMask& mask) {
  mask.apply_to_this_thread();
  callback.function(callback.program, callback.user_data);
  const BlockedSignals blocked;
  std::unique_lock lock(mutex_);
  running_.remove(running);
  const bool releases = running->owes_release && !exiting_;
  lock.unlock();
  if (releases) release_(running->handle);
}

void BackgroundSteps::wait_for(cl_program handle) {
  if (!any_so_far_) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return std::ranges::none_of(running_, [&](const Pointer& step) {
      return (handle == nullptr || step->handle == handle) && !step->ending && !step->fork.has_forked();
    });
  });
}

bool BackgroundSteps::puts_off_release(cl_program handle) {
  if (!any_so_far_) return false;
  const std::lock_guard lock(mutex_);
  const auto step = std::ranges::find(running_, handle, &Running::handle);
  return step != running_.end() && !std::exchange((*step)->owes_release, true);
}

void BackgroundSteps::wait_at_exit() {
  wait_for(nullptr);
  const std::lock_guard lock(mutex_);
  exiting_ = true;
}

}  // namespace clkiln
