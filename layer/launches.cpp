// The entry points for launches. They are in the table only where Mesa is loaded, which compiles for each launch.
#include "layer/layer.h"
#include "runtime/drivers/mesa/late_code/mesa_files.h"

namespace clkiln {
namespace {

/// Mesa calls this on the queue's thread, as soon as it has compiled and started the kernel.
void CL_CALLBACK hear_of_start(cl_event /*event*/, cl_int /*status*/, void* data) {
  const std::unique_ptr<ProgramFiles::Launch> launch(static_cast<ProgramFiles::Launch*>(data));
  guarded([&] { launch->has_started(); });
}

/// Null if the kernel's driver is known to have no files of its own.
std::unique_ptr<ProgramFiles::Launch> begin_launch(const Kernel* kernel) noexcept {
  const bool has_no_files = kernel != nullptr && kernel->state().row().own_files.folder.empty();
  if (has_no_files) return nullptr;
  const std::shared_ptr<ProgramFiles> files = kernel != nullptr ? files_of(kernel->state().late_code()) : nullptr;
  return guarded([&] { return std::make_unique<ProgramFiles::Launch>(files); },
                 [] { return std::unique_ptr<ProgramFiles::Launch>(); });
}

/// `event` is null if the driver has refused the launch.
void await_start(std::unique_ptr<ProgramFiles::Launch> launch, cl_event event) noexcept {
  launch->has_joined_queue();
  if (event != nullptr &&
      layer->next.clSetEventCallback(event, CL_SUBMITTED, hear_of_start, launch.get()) == CL_SUCCESS)
    std::ignore = launch.release();
  ProgramFiles::Launch::end_joining();
}

template <typename Enqueue>
cl_int launch_watched(cl_kernel kernel, cl_event* wanted, const Enqueue& enqueue) {
  std::unique_ptr<ProgramFiles::Launch> launch = begin_launch(layer->kernels.find(kernel).get());
  if (!launch) return enqueue(wanted);
  const Enqueued enqueued = with_own_event(wanted, enqueue);
  await_start(std::move(launch), enqueued.event.get());
  return enqueued.code;
}

cl_int CL_API_CALL launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                const size_t* global, const size_t* local, cl_uint count, const cl_event* awaited,
                                cl_event* event) {
  return launch_watched(kernel, event, [&](cl_event* made) {
    return layer->next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, awaited, made);
  });
}

cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* awaited,
                               cl_event* event) {
  return launch_watched(kernel, event,
                        [&](cl_event* made) { return layer->next.clEnqueueTask(queue, kernel, count, awaited, made); });
}

}  // namespace

void route_launches(Dispatch& table) {
  table.clEnqueueNDRangeKernel = launch_range;
  table.clEnqueueTask = launch_task;
}

}  // namespace clkiln
