#include "runtime/program/launch_times.h"

#include "runtime/support/envelope.h"

namespace clkiln {

void LaunchTimes::forget_parents_launches() {
  if (!fork_.is_in_new_process()) return;
  for (Launch& launch : running_) launch.event.release();
  running_.clear();
  sums_.clear();
}

void LaunchTimes::add(cl_command_queue queue, cl_kernel kernel, const CacheKey& key, OwnedEvent event) {
  auto* device = ask(cl_.clGetCommandQueueInfo, CL_QUEUE_DEVICE, queue).as<cl_device_id>();
  const std::string name = ask(cl_.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel).text();
  std::unique_lock lock(mutex_);
  if (ended_) return;
  forget_parents_launches();
  KernelTimes& sum = sums_[{name, device, key}];
  if (sum.kernel.empty()) sum = {name, ask(cl_.clGetDeviceInfo, CL_DEVICE_NAME, device).text(), key};
  ++sum.launches;
  running_.push_back({std::move(event), &sum});
  const bool is_due = running_.size() >= next_look_at_ || since_written_.elapsed() > 1s;
  lock.unlock();
  if (is_due) collect(false);
}

void LaunchTimes::collect(bool at_once) {
  std::unique_lock lock(mutex_);
  if (ended_) return;
  forget_parents_launches();
  std::vector<Launch> launches = std::exchange(running_, {});
  // A driver may call the application back from any of these calls, and that may launch.
  lock.unlock();
  for (Launch& launch : launches) {
    cl_event event = launch.event.get();
    const auto status = ask(cl_.clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, event).as<cl_int>(-1);
    const auto time_of = [&](cl_uint moment) {
      return status == CL_COMPLETE ? ask(cl_.clGetEventProfilingInfo, moment, event).as<cl_ulong>() : 0;
    };
    const cl_ulong start = time_of(CL_PROFILING_COMMAND_START);
    const cl_ulong end = time_of(CL_PROFILING_COMMAND_END);
    const std::lock_guard again(mutex_);
    // Mesa 22 has no clock, and counts the moments of a command as 0, 1, 2 and 3.
    if (status > CL_COMPLETE)
      running_.push_back(std::move(launch));
    else if (end > start + 1)
      launch.sum->add({.timed = 1, .nanoseconds = end - start, .longest = end - start});
  }
  launches.clear();
  lock.lock();
  next_look_at_ = 2 * running_.size() + 16;
  if (at_once || since_written_.elapsed() > 1s) write();
}

void LaunchTimes::end() {
  collect(true);
  const std::lock_guard lock(mutex_);
  ended_ = true;
}

void LaunchTimes::write() {
  Profile profile{application_};
  for (auto& [name, sum] : sums_) {
    if (sum.launches + sum.timed == 0) continue;
    profile.kernels.push_back(sum);
    sum = {sum.kernel, sum.device, sum.key};
  }
  since_written_ = Stopwatch();
  if (profile.kernels.empty()) return;
  // The file is gone if this process has outlived its `clkiln run`.
  if (const File file = File::open(path_, Access::append)) file.write(seal(profile));
}

}  // namespace clkiln
