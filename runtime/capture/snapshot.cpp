#include "runtime/capture/snapshot.h"

#include <array>

namespace clkiln {
namespace {

constexpr std::array<size_t, 3> origin{};

void check_copy(cl_int code) {
  if (code != CL_SUCCESS) fail("the driver does not copy an argument: {}", describe_code(code));
}

OwnedEvent enqueue_read(const Dispatch& cl, cl_command_queue queue, const LiveArgument& argument, char* to,
                        const Events& awaited) {
  const auto count = static_cast<cl_uint>(awaited.size());
  const cl_event* list = data_or_null(awaited);
  cl_event event = nullptr;
  if (argument.kind == Argument::Kind::svm)
    check_copy(cl.clEnqueueSVMMemcpy(queue, CL_FALSE, to, argument.allocation, argument.size, count, list, &event));
  else if (argument.kind == Argument::Kind::image)
    check_copy(cl.clEnqueueReadImage(queue, argument.object, CL_FALSE, origin.data(), argument.image.region.data(), 0,
                                     0, to, count, list, &event));
  else
    check_copy(cl.clEnqueueReadBuffer(queue, argument.object, CL_FALSE, 0, argument.size, to, count, list, &event));
  return {cl, event};
}

bool is_closed_to_host(const Dispatch& cl, const LiveArgument& argument) {
  return argument.object != nullptr && (ask(cl.clGetMemObjectInfo, CL_MEM_FLAGS, argument.object).as<cl_mem_flags>() &
                                        (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0;
}

OwnedEvent enqueue_read_of_copy(const Dispatch& cl, cl_command_queue queue, const LiveArgument& argument, char* to,
                                const Events& awaited) {
  const auto count = static_cast<cl_uint>(awaited.size());
  auto* context = ask(cl.clGetMemObjectInfo, CL_MEM_CONTEXT, argument.object).as<cl_context>();
  cl_int code = CL_SUCCESS;
  const OwnedMemory copy(cl, cl.clCreateBuffer(context, CL_MEM_READ_WRITE, argument.size, nullptr, &code));
  check_copy(code);
  cl_event event = nullptr;
  if (argument.kind == Argument::Kind::image)
    check_copy(cl.clEnqueueCopyImageToBuffer(queue, argument.object, copy.get(), origin.data(),
                                             argument.image.region.data(), 0, count, data_or_null(awaited), &event));
  else
    check_copy(cl.clEnqueueCopyBuffer(queue, argument.object, copy.get(), 0, 0, argument.size, count,
                                      data_or_null(awaited), &event));
  const OwnedEvent copied(cl, event);
  return enqueue_read(cl, queue, {{.kind = Argument::Kind::buffer, .size = argument.size}, copy.get()}, to, {event});
}

}  // namespace

void Snapshot::enqueue(const Dispatch& cl, cl_command_queue queue, const std::vector<LiveArgument>& arguments,
                       const Events& awaited, std::vector<OwnedEvent>& copies) {
  copies.reserve(copies.size() + arguments.size());  // so that no event is lost
  for (size_t index = 0; index < arguments.size(); ++index) {
    const LiveArgument& argument = arguments[index];
    if (!argument.has_content()) continue;
    std::string& content = contents_[index];
    content.resize(StagedLaunch::room_for_header + argument.size);
    const auto read = is_closed_to_host(cl, argument) ? enqueue_read_of_copy : enqueue_read;
    copies.push_back(read(cl, queue, argument, content.data() + StagedLaunch::room_for_header, awaited));
  }
}

}  // namespace clkiln
