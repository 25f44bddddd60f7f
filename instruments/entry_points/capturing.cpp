// The entry points for arguments and for what they stand for. They are in the table only under `clkiln run --capture`,
// where they lie above all others of ours.
#include "instruments/entry_points/instruments.h"

namespace clkiln {
namespace {

Dispatch inner;

ArgumentBook& book() { return instruments().capturer->book; }

void note(cl_mem memory) { book().add_memory(memory); }
void note(cl_sampler sampler) { book().add_sampler(sampler); }

template <auto Function, typename Object, typename... Arguments>
Object CL_API_CALL create_noted(Arguments... arguments) {
  const Object object = (inner.*Function)(arguments...);
  if (object != nullptr) guarded([&] { note(object); });
  return object;
}

cl_kernel CL_API_CALL clone_with_arguments(cl_kernel original, cl_int* code) {
  cl_kernel copy = inner.clCloneKernel(original, code);
  if (copy != nullptr) guarded([&] { book().add_clone(copy, original); });
  return copy;
}

cl_int CL_API_CALL release_with_arguments(cl_kernel kernel) {
  if (layer->kernels.row_of(kernel).references == 1) book().remove_kernel(kernel);
  return inner.clReleaseKernel(kernel);
}

cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int code = inner.clSetKernelArg(kernel, index, size, value);
  if (code == CL_SUCCESS) guarded([&] { book().set_bytes(kernel, index, size, value); });
  return code;
}

cl_int launch_captured(cl_command_queue queue, cl_kernel kernel, const LaunchShape& shape, cl_uint count,
                       const cl_event* awaited, cl_event* wanted,
                       const std::function<cl_int(cl_uint, const cl_event*, cl_event*)>& enqueue) {
  const auto try_to_capture = [&]() -> std::optional<Capturer::Launched> {
    if ((count == 0) != (awaited == nullptr)) return std::nullopt;
    return instruments().capturer->launch(
        layer->kernels.find(kernel).get(), {queue, kernel, shape, {awaited, awaited + count}},
        [&](const Events& ours, cl_event* made) { return enqueue(ours.size(), data_or_null(ours), made); });
  };
  std::optional<Capturer::Launched> launched =
      guarded(try_to_capture, [] { return std::optional<Capturer::Launched>(); });
  if (!launched) return enqueue(count, awaited, wanted);
  collect_at_exit();
  if (launched->code != CL_SUCCESS || wanted == nullptr) return launched->code;
  *wanted = launched->end_of_copies ? launched->end_of_copies.release() : launched->event.release();
  if (launched->event)
    guarded([&] {
      instruments().captured_launches.add(*wanted, std::make_shared<OwnedEvent>(std::move(launched->event)));
    });
  return CL_SUCCESS;
}

cl_int CL_API_CALL capture_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                 const size_t* global, const size_t* local, cl_uint count, const cl_event* awaited,
                                 cl_event* event) {
  const auto enqueue = [&](cl_uint size, const cl_event* list, cl_event* made) {
    return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, size, list, made);
  };
  return guarded(
      [&] {
        return launch_captured(queue, kernel, LaunchShape::of(dimensions, offset, global, local), count, awaited, event,
                               enqueue);
      },
      [&] { return enqueue(count, awaited, event); });
}

cl_int CL_API_CALL capture_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* awaited,
                                cl_event* event) {
  const auto enqueue = [&](cl_uint size, const cl_event* list, cl_event* made) {
    return inner.clEnqueueTask(queue, kernel, size, list, made);
  };
  return guarded(
      [&] {
        return launch_captured(queue, kernel, {{1}, {1}}, count, awaited, event, enqueue);
      },
      [&] { return enqueue(count, awaited, event); });
}

cl_int CL_API_CALL set_user_event(cl_event event, cl_int status) {
  if (status < 0) instruments().capturer->may_have_cancelled = true;
  return inner.clSetUserEventStatus(event, status);
}

// For a captured launch the application has the event of our last copy, which answers as that of the launch.

cl_int CL_API_CALL retain_event(cl_event event) {
  instruments().captured_launches.retain(event);
  return inner.clRetainEvent(event);
}

cl_int CL_API_CALL release_event(cl_event event) {
  instruments().captured_launches.release(event);
  return inner.clReleaseEvent(event);
}

cl_int CL_API_CALL event_info(cl_event event, cl_event_info name, size_t size, void* value, size_t* size_returned) {
  const auto launch = name == CL_EVENT_COMMAND_TYPE ? instruments().captured_launches.find(event) : nullptr;
  return inner.clGetEventInfo(launch ? launch->get() : event, name, size, value, size_returned);
}

cl_int CL_API_CALL times_of_launch(cl_event event, cl_profiling_info name, size_t size, void* value,
                                   size_t* size_returned) {
  const auto launch = instruments().captured_launches.find(event);
  return inner.clGetEventProfilingInfo(launch ? launch->get() : event, name, size, value, size_returned);
}

}  // namespace

void route_capturing(Dispatch& table) {
  inner = table;
  table.clCreateBuffer = create_noted<&Dispatch::clCreateBuffer>;
  table.clCreateSubBuffer = create_noted<&Dispatch::clCreateSubBuffer>;
  table.clCreateImage = create_noted<&Dispatch::clCreateImage>;
  table.clCreateImage2D = create_noted<&Dispatch::clCreateImage2D>;
  table.clCreateImage3D = create_noted<&Dispatch::clCreateImage3D>;
  table.clCreatePipe = create_noted<&Dispatch::clCreatePipe>;
  table.clCreateBufferWithProperties = create_noted<&Dispatch::clCreateBufferWithProperties>;
  table.clCreateImageWithProperties = create_noted<&Dispatch::clCreateImageWithProperties>;
  table.clCreateFromGLBuffer = create_noted<&Dispatch::clCreateFromGLBuffer>;
  table.clCreateFromGLTexture = create_noted<&Dispatch::clCreateFromGLTexture>;
  table.clCreateSampler = create_noted<&Dispatch::clCreateSampler>;
  table.clCreateSamplerWithProperties = create_noted<&Dispatch::clCreateSamplerWithProperties>;
  route_shared_memory(table);
  table.clCloneKernel = clone_with_arguments;
  table.clReleaseKernel = release_with_arguments;
  table.clSetKernelArg = set_argument;
  table.clEnqueueNDRangeKernel = capture_range;
  table.clEnqueueTask = capture_task;
  table.clSetUserEventStatus = set_user_event;
  table.clRetainEvent = retain_event;
  table.clReleaseEvent = release_event;
  table.clGetEventInfo = event_info;
  table.clGetEventProfilingInfo = times_of_launch;
}

void* capturing_function(std::string_view name) {
  if (name == "clSetKernelArg") return reinterpret_cast<void*>(set_argument);
  if (name == "clCloneKernel") return reinterpret_cast<void*>(clone_with_arguments);
  if (name == "clReleaseKernel") return reinterpret_cast<void*>(release_with_arguments);
  return shared_memory_function(name);
}

}  // namespace clkiln
