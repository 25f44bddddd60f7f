// The entry points for queues and launches, under `clkiln run --profile` or `--trace`.
#include <array>
#include "instruments/entry_points/instruments.h"

namespace clkiln {
namespace {

Dispatch untimed;

using QueueProperties = std::vector<cl_queue_properties>;

/// With the zero that ends them.
QueueProperties copy_of_properties(const cl_queue_properties* given) {
  size_t count = 0;
  while (given != nullptr && given[count] != 0) count += 2;
  return {given, given + (given != nullptr ? count + 1 : 0)};
}

/// Empty if the queue is to stay as it is.
QueueProperties with_profiling(QueueProperties list) {
  if (list.empty()) list.push_back(0);
  size_t at = 0;
  while (list[at] != 0 && list[at] != CL_QUEUE_PROPERTIES) at += 2;
  if (list[at] == 0) list.insert(list.end() - 1, {CL_QUEUE_PROPERTIES, 0});
  if ((list[at + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0) return {};
  list[at + 1] |= CL_QUEUE_PROFILING_ENABLE;
  return list;
}

/// `create` makes a queue with these properties, or for null with the application's own.
template <typename Create>
cl_command_queue create_timed(const cl_queue_properties* given, bool is_listed, const Create& create) {
  cl_command_queue queue = nullptr;
  std::shared_ptr<QueueProperties> asked;
  guarded([&] {
    const QueueProperties ours = with_profiling(copy_of_properties(given));
    const auto answer = std::make_shared<QueueProperties>(copy_of_properties(is_listed ? given : nullptr));
    if (!ours.empty()) queue = create(ours.data());
    if (queue != nullptr) asked = answer;
  });
  if (queue == nullptr) queue = create(nullptr);
  if (queue != nullptr) guarded([&] { instruments().timed_queues.add(queue, asked); });
  return queue;
}

cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device, cl_command_queue_properties bits,
                                          cl_int* code) {
  const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, bits, 0};
  return create_timed(list.data(), false, [&](const cl_queue_properties* ours) {
    return layer->next.clCreateCommandQueue(context, device, ours != nullptr ? ours[1] : bits, code);
  });
}

cl_command_queue CL_API_CALL create_queue_with(cl_context context, cl_device_id device, const cl_queue_properties* list,
                                               cl_int* code) {
  return create_timed(list, true, [&](const cl_queue_properties* ours) {
    return layer->next.clCreateCommandQueueWithProperties(context, device, ours != nullptr ? ours : list, code);
  });
}

cl_int CL_API_CALL queue_info(cl_command_queue queue, cl_command_queue_info name, size_t size, void* value,
                              size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto plain = [&] { return query.forward(layer->next.clGetCommandQueueInfo, queue); };
  const auto asked = instruments().timed_queues.find(queue);
  if (!asked || (name != CL_QUEUE_PROPERTIES && name != CL_QUEUE_PROPERTIES_ARRAY)) return plain();
  const auto ours = [&] {
    Answer answer = ask(layer->next.clGetCommandQueueInfo, name, queue);
    if (answer.code == CL_SUCCESS && name == CL_QUEUE_PROPERTIES)
      answer = Answer::of<cl_bitfield>(answer.as<cl_bitfield>() & ~CL_QUEUE_PROFILING_ENABLE);
    else
      answer.bytes.assign(reinterpret_cast<const char*>(asked->data()), asked->size() * sizeof(cl_queue_properties));
    return query.reply(answer);
  };
  return guarded(ours, plain);
}

cl_int CL_API_CALL event_times(cl_event event, cl_profiling_info name, size_t size, void* value,
                               size_t* size_returned) {
  cl_command_queue queue = nullptr;
  layer->next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void*), static_cast<void*>(&queue), nullptr);
  if (instruments().timed_queues.find(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return layer->next.clGetEventProfilingInfo(event, name, size, value, size_returned);
}

template <typename Shape, typename Enqueue>
cl_int launch_timed(cl_command_queue queue, cl_kernel handle, cl_event* wanted, const Shape& shape,
                    const Enqueue& enqueue) {
  const auto kernel = layer->kernels.find(handle);
  const Time queued_at = now();
  Enqueued enqueued = with_own_event(wanted, enqueue);
  if (enqueued.code != CL_SUCCESS) return enqueued.code;
  collect_at_exit();
  guarded([&] {
    instruments().launch_times->add({queue, handle, kernel.get(), shape(), queued_at}, std::move(enqueued.event));
  });
  return CL_SUCCESS;
}

cl_int CL_API_CALL time_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* awaited,
                              cl_event* event) {
  const auto shape = [&] { return LaunchShape::of(dimensions, offset, global, local); };
  return launch_timed(queue, kernel, event, shape, [&](cl_event* made) {
    return untimed.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, awaited, made);
  });
}

cl_int CL_API_CALL time_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* awaited,
                             cl_event* event) {
  const auto shape = [] { return LaunchShape{{1}, {1}}; };
  return launch_timed(queue, kernel, event, shape,
                      [&](cl_event* made) { return untimed.clEnqueueTask(queue, kernel, count, awaited, made); });
}

template <typename Wait>
cl_int timed_wait(const char* name, const Wait& wait) {
  const Time began_at = now();
  const cl_int code = wait();
  guarded([&] { instruments().launch_times->add_wait(name, began_at); });
  return code;
}

cl_int CL_API_CALL finish_queue(cl_command_queue queue) {
  const cl_int code = timed_wait("clFinish", [&] { return layer->next.clFinish(queue); });
  guarded([] { instruments().launch_times->collect(false); });
  return code;
}

cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event* events) {
  return timed_wait("clWaitForEvents", [&] { return layer->next.clWaitForEvents(count, events); });
}

cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                               void* to, cl_uint count, const cl_event* awaited, cl_event* event) {
  const auto read = [&] {
    return layer->next.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, count, awaited, event);
  };
  return blocks != CL_FALSE ? timed_wait("clEnqueueReadBuffer", read) : read();
}

/// An event that we hold keeps its queue.
cl_int CL_API_CALL release_queue(cl_command_queue queue) {
  guarded([] { instruments().launch_times->collect(true); });
  return layer->next.clReleaseCommandQueue(queue);
}

}  // namespace

void route_timing(Dispatch& table) {
  untimed = table;
  table.clEnqueueNDRangeKernel = time_range;
  table.clEnqueueTask = time_task;
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = create_queue_with;
  table.clGetCommandQueueInfo = queue_info;
  table.clGetEventProfilingInfo = event_times;
  table.clFinish = finish_queue;
  table.clWaitForEvents = wait_for_events;
  table.clEnqueueReadBuffer = read_buffer;
  table.clReleaseCommandQueue = release_queue;
}

}  // namespace clkiln
