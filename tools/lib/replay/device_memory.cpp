#include "tools/lib/replay/device_memory.h"

#include <algorithm>

namespace clkiln {
namespace {

constexpr std::array<size_t, 3> image_origin{};

cl_image_desc description_of(const ImageLayout& image) {
  const Sizes& region = image.region;
  cl_image_desc description{.image_type = image.type, .image_width = region[0]};
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    description.image_array_size = region[1];
  else
    description.image_height = region[1];
  (image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? description.image_array_size : description.image_depth) = region[2];
  return description;
}

}  // namespace

void check_call(cl_int code, std::string_view doing) {
  if (code != CL_SUCCESS) fail("{} fails with {}", doing, describe_code(code));
}

DeviceMemory::DeviceMemory(const Dispatch& cl, cl_command_queue queue, cl_context context, cl_device_id device,
                           const Capture& capture, bool guards)
    : cl_(cl),
      queue_(queue),
      context_(context),
      has_svm_(ask(cl.clGetDeviceInfo, CL_DEVICE_SVM_CAPABILITIES, device).as<cl_bitfield>() != 0),
      capture_(capture),
      guard_(guards ? 16 << 10 : 0, '\xa5') {
  for (const CapturedArgument& argument : capture.arguments) {
    if (!argument.has_content()) continue;
    uint64_t& size = memories_[argument.memory].size;
    size = std::max(size, argument.offset + argument.size);
  }
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    try {
      make_object(index);
    } catch (const Error& error) {
      fail("argument {} of {}: {}", index, path_from(capture.folder, launch_file), error.what());
    }
  }
  if (std::ranges::any_of(capture.arguments, &Argument::holds_pointers)) note_new_places();
}

void DeviceMemory::note_new_places() {
  if (!has_svm_) fail("its memory holds pointers, and the device has no SVM");
  for (const CapturedArgument& argument : capture_.arguments) {
    if (argument.kind != Argument::Kind::svm) continue;
    char* start = memories_.at(argument.memory).allocation.get();
    if (start == nullptr) fail("{} shares its memory with a buffer", argument.name);
    const auto ours = reinterpret_cast<uintptr_t>(start);
    to_ours_.from.add(argument.address, argument.size);
    to_ours_.to[argument.address] = ours;
    to_captured_.from.add(ours, argument.size);
    to_captured_.to[ours] = argument.address;
    reached_by_pointers_.push_back(start);
  }
}

std::string DeviceMemory::Move::apply(std::string bytes) const {
  from.find_pointers(bytes, [&](size_t at, uint64_t start) {
    const uint64_t moved = value_at<uint64_t>(bytes, at) - start + to.at(start);
    std::memcpy(&bytes[at], &moved, sizeof moved);
  });
  return bytes;
}

void DeviceMemory::make_image(const CapturedArgument& argument, Memory& memory) const {
  const ImageLayout& image = argument.image;
  const cl_image_format format{image.order, image.channel_type};
  cl_image_desc description = description_of(image);
  cl_int code = CL_SUCCESS;
  if (image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    memory.buffer = {cl_, cl_.clCreateBuffer(context_, CL_MEM_READ_WRITE, argument.size, nullptr, &code)};
    description.buffer = memory.buffer.get();
  }
  memory.image = {cl_, cl_.clCreateImage(context_, image.access, &format, &description, nullptr, &code)};
  check_call(code, "making its image");
  const auto pixel_size = ask(cl_.clGetImageInfo, CL_IMAGE_ELEMENT_SIZE, memory.image.get()).as<size_t>();
  if (pixel_size * image.region[0] * image.region[1] * image.region[2] != argument.size)
    fail("its region and format do not give its size");
}

void DeviceMemory::make_memory(const CapturedArgument& argument, Memory& memory) const {
  const uint64_t size = memory.size + guard_.size();
  if (argument.kind == Argument::Kind::image) {
    make_image(argument, memory);
  } else if (argument.kind == Argument::Kind::svm && has_svm_) {
    memory.allocation.reset(static_cast<char*>(cl_.clSVMAlloc(context_, CL_MEM_READ_WRITE, size, 0)),
                            [this](char* start) { cl_.clSVMFree(context_, start); });
    if (!memory.allocation) fail("the device has no room for it");
  } else {
    cl_int code = CL_SUCCESS;
    memory.buffer = {cl_, cl_.clCreateBuffer(context_, CL_MEM_READ_WRITE, size, nullptr, &code)};
    check_call(code, "making its buffer");
  }
}

void DeviceMemory::make_object(size_t index) {
  const CapturedArgument& argument = capture_.arguments[index];
  cl_int code = CL_SUCCESS;
  if (const SamplerState& sampler = argument.sampler; argument.kind == Argument::Kind::sampler) {
    samplers_[index] = {cl_, cl_.clCreateSampler(context_, sampler.is_normalized ? CL_TRUE : CL_FALSE,
                                                 sampler.addressing, sampler.filter, &code)};
    check_call(code, "making its sampler");
  }
  if (!argument.has_content()) return;
  Memory& memory = memories_.at(argument.memory);
  if (!memory.buffer && !memory.image && !memory.allocation) make_memory(argument, memory);
  const cl_buffer_region part{argument.offset + argument.pointer_offset, argument.size - argument.pointer_offset};
  if (memory.image || memory.allocation || part.size == memory.size) return;
  sub_buffers_[index] = {cl_,
                         cl_.clCreateSubBuffer(memory.buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &code)};
  check_call(code, fmt::format("making a sub-buffer at {}", part.origin));
}

cl_int DeviceMemory::set_argument(cl_kernel kernel, size_t index) const {
  const CapturedArgument& argument = capture_.arguments[index];
  const auto set_handle = [&](const void* handle) { return cl_.clSetKernelArg(kernel, index, sizeof handle, &handle); };
  if (argument.kind == Argument::Kind::value)
    return cl_.clSetKernelArg(kernel, index, argument.value.size(), to_ours_.apply(argument.value).data());
  if (argument.kind == Argument::Kind::null) return set_handle(nullptr);
  if (argument.kind == Argument::Kind::sampler) return set_handle(samplers_.at(index).get());
  if (sub_buffers_.contains(index)) return set_handle(sub_buffers_.at(index).get());
  const Memory& memory = memories_.at(argument.memory);
  if (memory.allocation)
    return cl_.clSetKernelArgSVMPointer(kernel, index, memory.allocation.get() + argument.pointer_offset);
  return set_handle(memory.image ? memory.image.get() : memory.buffer.get());
}

void DeviceMemory::set_arguments_of(cl_kernel kernel, const Variant& variant, uint64_t more_local) const {
  for (size_t index = 0; index < capture_.count_of_arguments(); ++index) {
    const ChangedArgument* change = variant.change_of(index);
    cl_int code = CL_SUCCESS;
    if (capture_.arguments[index].kind == Argument::Kind::local)
      code = cl_.clSetKernelArg(kernel, index, variant.size_of_local_memory(capture_, index) + more_local, nullptr);
    else if (change != nullptr)
      code = cl_.clSetKernelArg(kernel, index, change->value.size(), change->value.data());
    else
      code = set_argument(kernel, index);
    check_call(code, fmt::format("setting argument {} of {}", index, path_from(capture_.folder, launch_file)));
  }
  if (reached_by_pointers_.empty()) return;
  check_call(cl_.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, reached_by_pointers_.size() * sizeof(void*),
                                     static_cast<const void*>(reached_by_pointers_.data())),
             "naming the memory that its pointers lead to");
}

void DeviceMemory::write(const Memory& memory, uint64_t offset, std::string_view bytes) const {
  check_call(memory.allocation ? cl_.clEnqueueSVMMemcpy(queue_, CL_TRUE, memory.allocation.get() + offset, bytes.data(),
                                                        bytes.size(), 0, nullptr, nullptr)
                               : cl_.clEnqueueWriteBuffer(queue_, memory.buffer.get(), CL_TRUE, offset, bytes.size(),
                                                          bytes.data(), 0, nullptr, nullptr),
             "writing a buffer");
}

std::string DeviceMemory::read(const Memory& memory, uint64_t offset, uint64_t size) const {
  std::string bytes(size, '\0');
  check_call(memory.allocation ? cl_.clEnqueueSVMMemcpy(queue_, CL_TRUE, bytes.data(), memory.allocation.get() + offset,
                                                        size, 0, nullptr, nullptr)
                               : cl_.clEnqueueReadBuffer(queue_, memory.buffer.get(), CL_TRUE, offset, size,
                                                         bytes.data(), 0, nullptr, nullptr),
             "reading a buffer");
  return bytes;
}

void DeviceMemory::put_content(size_t index, const std::string& bytes) const {
  const CapturedArgument& argument = capture_.arguments[index];
  const Memory& memory = memories_.at(argument.memory);
  if (memory.image)
    check_call(cl_.clEnqueueWriteImage(queue_, memory.image.get(), CL_TRUE, image_origin.data(),
                                       argument.image.region.data(), 0, 0, bytes.data(), 0, nullptr, nullptr),
               "writing an image");
  else if (argument.holds_pointers)
    write(memory, argument.offset, to_ours_.apply(bytes));
  else
    write(memory, argument.offset, bytes);
}

void DeviceMemory::restore(const std::vector<TypedArray>& contents) const {
  for (size_t index = 0; index < contents.size(); ++index) {
    if (capture_.arguments[index].has_content()) put_content(index, contents[index].bytes);
  }
  for (const auto& [number, memory] : memories_) {
    if (!memory.image && !guard_.empty()) write(memory, memory.size, guard_);
  }
  check_call(cl_.clFinish(queue_), "writing the inputs");
}

std::string DeviceMemory::content_of(size_t index) const {
  const CapturedArgument& argument = capture_.arguments[index];
  const Memory& memory = memories_.at(argument.memory);
  if (!memory.image) return to_captured_.apply(read(memory, argument.offset, argument.size));
  std::string bytes(argument.size, '\0');
  check_call(cl_.clEnqueueReadImage(queue_, memory.image.get(), CL_TRUE, image_origin.data(),
                                    argument.image.region.data(), 0, 0, bytes.data(), 0, nullptr, nullptr),
             "reading an image");
  return bytes;
}

bool DeviceMemory::is_overrun(size_t index) const {
  const CapturedArgument& argument = capture_.arguments[index];
  const Memory& memory = memories_.at(argument.memory);
  if (memory.image || guard_.empty() || argument.offset + argument.size != memory.size) return false;
  return read(memory, memory.size, guard_.size()) != guard_;
}

}  // namespace clkiln
