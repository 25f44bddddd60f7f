#include "instruments/capture/snapshot.h"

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
  if (const Allocation* allocation = argument.allocation.get()) {
    const auto copy = allocation->copy_unified != nullptr ? allocation->copy_unified : cl.clEnqueueSVMMemcpy;
    check_copy(copy(queue, CL_FALSE, to, allocation->start, argument.size, count, list, &event));
  } else if (argument.kind == Argument::Kind::image) {
    check_copy(cl.clEnqueueReadImage(queue, argument.object, CL_FALSE, origin.data(), argument.image.region.data(), 0,
                                     0, to, count, list, &event));
  } else {
    check_copy(cl.clEnqueueReadBuffer(queue, argument.object, CL_FALSE, 0, argument.size, to, count, list, &event));
  }
  return {cl, event};
}

bool is_closed_to_host(const Dispatch& cl, const LiveArgument& argument) {
  return argument.object != nullptr && (ask(cl.clGetMemObjectInfo, CL_MEM_FLAGS, argument.object).as<cl_mem_flags>() &
                                        (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0;
}

void enqueue_read_of_copy(const Dispatch& cl, cl_command_queue queue, const LiveArgument& argument, char* to,
                          const Events& awaited, std::vector<OwnedEvent>& copies) {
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
  copies.emplace_back(cl, event);
  copies.push_back(
      enqueue_read(cl, queue, {{.kind = Argument::Kind::buffer, .size = argument.size}, copy.get()}, to, {event}));
}

}  // namespace

void Snapshot::enqueue(const Dispatch& cl, cl_command_queue queue, const std::vector<LiveArgument>& arguments,
                       const Events& awaited, std::vector<OwnedEvent>& copies) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const LiveArgument& argument = arguments[index];
    if (!argument.has_content()) continue;
    std::string& content = contents_[index];
    content.resize(argument.size);
    if (is_closed_to_host(cl, argument))
      enqueue_read_of_copy(cl, queue, argument, content.data(), awaited, copies);
    else
      copies.push_back(enqueue_read(cl, queue, argument, content.data(), awaited));
  }
}

std::map<size_t, Argument> reached_arguments(const LiveArguments& arguments, const Snapshot& before,
                                             const Snapshot& after) {
  const std::vector<LiveArgument>& list = arguments.list;
  std::map<size_t, Argument> reached;
  std::vector<size_t> unread;
  const auto reach = [&](size_t index) {
    if (reached.try_emplace(index, list[index]).second) unread.push_back(index);
  };
  std::map<uint64_t, size_t> indices_by_address;
  for (size_t index = 0; index < list.size(); ++index) {
    indices_by_address.try_emplace(list[index].address, index);
    if (!list[index].is_indirect) reach(index);
  }
  while (!unread.empty()) {
    const size_t index = unread.back();
    unread.pop_back();
    const auto follow = [&](size_t /*at*/, uint64_t start) {
      if (!indices_by_address.contains(start))
        fail("a pointer inside its memory leads to an allocation that could not be copied along");
      reached.at(index).holds_pointers = true;
      reach(indices_by_address.at(start));
    };
    for (const auto bytes : {std::string_view(list[index].value), before.content_of(index), after.content_of(index)})
      arguments.all_allocations.find_pointers(bytes, follow);
  }
  return reached;
}

}  // namespace clkiln
