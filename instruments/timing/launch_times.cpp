#include "instruments/timing/launch_times.h"

#include "runtime/support/envelope.h"

namespace clkiln {

void LaunchTimes::forget_parents_launches() {
  if (!fork_.has_forked()) return;
  fork_ = {};
  for (Launch& launch : running_) launch.event.release();
  running_.clear();
  sums_by_shape_.clear();
  spans_.clear();
}

void LaunchTimes::add(const Call& call, OwnedEvent event) {
  constexpr size_t most_shapes = 16;
  auto* device = ask(cl_.clGetCommandQueueInfo, CL_QUEUE_DEVICE, call.queue).as<cl_device_id>();
  const std::string name = ask(cl_.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, call.handle).text();
  const DeviceCode* code = call.kernel != nullptr ? call.kernel->state().code_of(device) : nullptr;
  const CacheKey key = call.kernel != nullptr ? call.kernel->key() : "";
  const std::string options =
      code != nullptr && code->recipe ? joined_options(code->recipe->options, code->recipe->input_options()) : "";
  const std::string run = traces_ ? runtime_.trail.name() : "";
  std::unique_lock lock(mutex_);
  if (ended_) return;
  forget_parents_launches();
  auto& sums = sums_by_shape_[{name, device, key, options}];
  std::string shape = call.shape.text();
  if (sums.size() >= most_shapes && !sums.contains(shape)) shape = "others";
  KernelTimes& sum = sums[shape];
  if (sum.kernel.empty())
    sum = {.kernel = name,
           .device = ask(cl_.clGetDeviceInfo, CL_DEVICE_NAME, device).text(),
           .key = key,
           .shape = shape,
           .options = options};
  ++sum.launches;
  running_.push_back({std::move(event), &sum});
  if (traces_) {
    const size_t number = queue_numbers_.try_emplace(call.queue, queue_numbers_.size() + 1).first->second;
    running_.back().span = {name, fmt::format("queue {} on {}", number, sum.device), call.shape.text(), call.time, 0,
                            run};
  }
  const bool is_due = running_.size() >= next_look_at_ || since_written_.elapsed() > 1s;
  lock.unlock();
  if (is_due) collect(false);
}

void LaunchTimes::add_wait(const char* name, Time began_at) {
  if (!traces_) return;
  Span span{name,
            "waits",
            "",
            began_at,
            static_cast<uint64_t>(std::max<int64_t>(0, (now() - began_at) / 1ns)),
            runtime_.trail.name()};
  const std::lock_guard lock(mutex_);
  forget_parents_launches();
  spans_.push_back(std::move(span));
}

void LaunchTimes::count(Launch& ended, cl_ulong queued, cl_ulong start, cl_ulong end) {
  // Mesa 22 has no clock, and counts the moments of a command as 0, 1, 2 and 3.
  if (end > start + 1) {
    ended.sum->add({.timed = 1, .nanoseconds = end - start, .longest = end - start});
    ended.sum->counts.add(end - start);
    ended.span.nanoseconds = end - start;
    // The device has a clock of its own, which agrees with ours at the moment of queueing.
    if (queued > 0 && start > queued) ended.span.start += Duration((start - queued) / 1000);
  }
  if (traces_) spans_.push_back(std::move(ended.span));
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
    const cl_ulong queued = traces_ ? time_of(CL_PROFILING_COMMAND_QUEUED) : 0;
    const cl_ulong start = time_of(CL_PROFILING_COMMAND_START);
    const cl_ulong end = time_of(CL_PROFILING_COMMAND_END);
    const std::lock_guard again(mutex_);
    if (status > CL_COMPLETE)
      running_.push_back(std::move(launch));
    else
      count(launch, queued, start, end);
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
  Profile profile{.application = runtime_.owner.application, .spans = std::exchange(spans_, {})};
  for (auto& [name, sums] : sums_by_shape_) {
    for (auto& [shape, sum] : sums) {
      if (sum.launches + sum.timed == 0) continue;
      profile.kernels.push_back(sum);
      sum = {.kernel = sum.kernel, .device = sum.device, .key = sum.key, .shape = sum.shape, .options = sum.options};
    }
  }
  since_written_ = Stopwatch();
  if (profile.kernels.empty() && profile.spans.empty()) return;
  // The file is gone if this process has outlived its `clkiln run`.
  if (const File file = File::open(path_, Access::append)) file.write(seal(profile));
}

}  // namespace clkiln
