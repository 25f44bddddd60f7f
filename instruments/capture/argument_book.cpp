#include "instruments/capture/argument_book.h"

#include <algorithm>

namespace clkiln {
namespace {

using Kind = Argument::Kind;

/// Which unified memory the pointers in other memory lead to is known only after the launch. So all of it is copied,
/// if it is no more than this.
constexpr uint64_t most_copied_in_case = 256 << 20;

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename Value>
Value memory_info(const Dispatch& cl, cl_mem memory, cl_uint name) {
  return ask(cl.clGetMemObjectInfo, name, memory).as<Value>();
}

void describe_image(const Dispatch& cl, cl_mem_object_type type, LiveArgument& argument) {
  const auto size = [&](cl_uint name) { return ask(cl.clGetImageInfo, name, argument.object).as<size_t>(); };
  const auto format = ask(cl.clGetImageInfo, CL_IMAGE_FORMAT, argument.object).as<cl_image_format>();
  if (ask(cl.clGetImageInfo, CL_IMAGE_NUM_MIP_LEVELS, argument.object).as<cl_uint>() > 1)
    fail("is an image with several levels");
  Sizes region{size(CL_IMAGE_WIDTH)};
  if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D)
    region.push_back(size(CL_IMAGE_HEIGHT));
  if (type == CL_MEM_OBJECT_IMAGE3D) region.push_back(size(CL_IMAGE_DEPTH));
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
    region.push_back(size(CL_IMAGE_ARRAY_SIZE));
  region.resize(3, 1);
  const cl_mem_flags access =
      memory_info<cl_mem_flags>(cl, argument.object, CL_MEM_FLAGS) & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  argument.kind = Kind::image;
  argument.size = size(CL_IMAGE_ELEMENT_SIZE) * region[0] * region[1] * region[2];
  argument.image = {type, format.image_channel_order, format.image_channel_data_type,
                    access != 0 ? access : CL_MEM_READ_WRITE, region};
}

/// Until `number_shared_memory` has run, `memory` is the address of the outermost object.
void describe_memory(const Dispatch& cl, LiveArgument& argument) {
  const auto type = memory_info<cl_mem_object_type>(cl, argument.object, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_PIPE) fail("is a pipe");
  if (type == CL_MEM_OBJECT_BUFFER)
    argument.size = memory_info<size_t>(cl, argument.object, CL_MEM_SIZE);
  else
    describe_image(cl, type, argument);
  cl_mem outermost = argument.object;
  while (auto* outer = memory_info<cl_mem>(cl, outermost, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    argument.offset += memory_info<size_t>(cl, outermost, CL_MEM_OFFSET);
    outermost = outer;
  }
  argument.memory = reinterpret_cast<uintptr_t>(outermost);
}

/// Parts of one buffer that do not overlap count as memories of their own.
void number_shared_memory(std::vector<LiveArgument>& arguments) {
  std::vector<LiveArgument*> sorted;
  for (LiveArgument& argument : arguments) {
    if (argument.has_content()) sorted.push_back(&argument);
  }
  std::ranges::sort(sorted, {}, [](const LiveArgument* one) { return std::pair(one->memory, one->offset); });
  LiveArgument first;
  uint64_t end = 0;
  uint64_t first_index = 0;
  for (LiveArgument* argument : sorted) {
    if (argument->memory != first.memory || argument->offset >= end) {
      first = *argument;
      end = 0;
      first_index = argument - arguments.data();
    }
    const bool has_image = argument->kind == Kind::image || first.kind == Kind::image;
    if (has_image && argument->object != first.object) fail("an image shares its memory with another argument");
    end = std::max(end, argument->offset + argument->size);
    argument->offset -= first.offset;
    argument->memory = first_index;
  }
}

}  // namespace

void ArgumentBook::add_memory(cl_mem memory) {
  const auto forget = [](cl_mem gone, void* data) {
    auto& book = *static_cast<ArgumentBook*>(data);
    const std::lock_guard lock(book.mutex_);
    book.memories_.erase(gone);
  };
  if (cl_.clSetMemObjectDestructorCallback(memory, forget, this) != CL_SUCCESS) return;
  const std::lock_guard lock(mutex_);
  memories_.insert(memory);
}

void ArgumentBook::add_sampler(cl_sampler sampler) {
  const auto info = [&](cl_uint name) { return ask(cl_.clGetSamplerInfo, name, sampler).as<cl_uint>(); };
  const SamplerState state{info(CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE, info(CL_SAMPLER_ADDRESSING_MODE),
                           info(CL_SAMPLER_FILTER_MODE)};
  const std::lock_guard lock(mutex_);
  samplers_[sampler] = state;
}

void ArgumentBook::free_postponed() {
  std::list<PostponedFree> due;
  std::unique_lock lock(mutex_);
  for (PostponedFree& one : std::exchange(postponed_, {}))
    (one.allocation.expired() ? due : postponed_).push_back(std::move(one));
  lock.unlock();
  for (const PostponedFree& one : due) one.free();
}

void ArgumentBook::add_allocation(const Allocation& allocation) {
  free_postponed();
  const std::lock_guard lock(mutex_);
  allocations_[address_of(allocation.start)] = std::make_shared<Allocation>(allocation);
  ranges_.add(address_of(allocation.start), allocation.size);
}

cl_int ArgumentBook::remove_allocation(const void* start, const std::function<cl_int()>& free) {
  free_postponed();
  std::unique_lock lock(mutex_);
  ranges_.remove(address_of(start));
  if (const auto removed = allocations_.extract(address_of(start)); removed && removed.mapped().use_count() > 1) {
    postponed_.push_back({removed.mapped(), free});
    return CL_SUCCESS;
  }
  lock.unlock();
  return free();
}

void ArgumentBook::add_clone(cl_kernel kernel, cl_kernel original) {
  const std::lock_guard lock(mutex_);
  kernels_[kernel] = kernels_.contains(original) ? kernels_.at(original) : Calls();
}

void ArgumentBook::remove_kernel(cl_kernel kernel) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(kernel);
}

void ArgumentBook::set_bytes(cl_kernel kernel, cl_uint index, size_t size, const void* bytes) {
  const std::lock_guard lock(mutex_);
  kernels_[kernel].by_index[index] = {size, bytes != nullptr ? std::string(static_cast<const char*>(bytes), size) : ""};
}

void ArgumentBook::set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  const std::lock_guard lock(mutex_);
  kernels_[kernel].by_index[index] = {.svm_pointer = pointer};
}

void ArgumentBook::add_indirect_pointers(cl_kernel kernel, std::string_view pointers) {
  const std::lock_guard lock(mutex_);
  ranges_.find_pointers(pointers,
                        [&](size_t /*at*/, uint64_t start) { kernels_[kernel].indirect_starts.insert(start); });
}

void ArgumentBook::set_reaches_unified_memory(cl_kernel kernel) {
  const std::lock_guard lock(mutex_);
  kernels_[kernel].reaches_unified_memory = true;
}

LiveArgument ArgumentBook::pointer_to(uint64_t address) const {
  const std::optional<uint64_t> start = ranges_.start_for(address);
  if (!start) fail("points to memory that no OpenCL call has allocated");
  const std::shared_ptr<const Allocation>& allocation = allocations_.at(*start);
  if (allocation->has_atomics) fail("is SVM that the host may change during the launch");
  return {{.kind = Kind::svm,
           .size = allocation->size,
           .memory = *start,
           .pointer_offset = address - *start,
           .address = *start},
          nullptr,
          allocation};
}

LiveArgument ArgumentBook::classify(const Call& call) const {
  if (call.svm_pointer == nullptr) return {{Kind::null}};
  if (call.svm_pointer) return pointer_to(address_of(*call.svm_pointer));
  if (call.bytes.empty()) return {{.kind = Kind::local, .size = call.size}};
  void* const handle = call.size == sizeof(void*) ? value_at<void*>(call.bytes, 0) : nullptr;
  if (memories_.contains(static_cast<cl_mem>(handle))) return {{Kind::buffer}, static_cast<cl_mem>(handle)};
  if (const auto sampler = samplers_.find(static_cast<cl_sampler>(handle)); sampler != samplers_.end())
    return {{.kind = Kind::sampler, .sampler = sampler->second}};
  return {{.kind = Kind::value, .value = call.bytes}};
}

void ArgumentBook::add_indirect(const Calls& calls, cl_context context, std::vector<LiveArgument>& arguments) const {
  std::set<uint64_t> starts;
  uint64_t size = 0;
  for (const auto& [start, allocation] : allocations_) {
    if (!calls.reaches_unified_memory || allocation->copy_unified == nullptr || allocation->context != context)
      continue;
    starts.insert(start);
    size += allocation->size;
  }
  if (size > most_copied_in_case) starts.clear();
  starts.insert(calls.indirect_starts.begin(), calls.indirect_starts.end());
  for (const LiveArgument& argument : arguments)
    ranges_.find_pointers(argument.value, [&](size_t /*at*/, uint64_t start) { starts.insert(start); });
  for (const LiveArgument& argument : arguments) starts.erase(argument.address);
  for (const uint64_t start : starts) {
    const auto found = allocations_.find(start);
    if (found == allocations_.end() || found->second->has_atomics || found->second->context != context) continue;
    arguments.emplace_back(pointer_to(start)).is_indirect = true;
  }
}

LiveArguments ArgumentBook::arguments_of(cl_kernel kernel) {
  const auto count = ask(cl_.clGetKernelInfo, CL_KERNEL_NUM_ARGS, kernel).as<cl_uint>();
  auto* context = ask(cl_.clGetKernelInfo, CL_KERNEL_CONTEXT, kernel).as<cl_context>();
  std::vector<LiveArgument> arguments;
  for (cl_uint index = 0; index < count; ++index) {
    std::unique_lock lock(mutex_);
    const Calls& calls = kernels_[kernel];
    try {
      if (!calls.by_index.contains(index)) fail("is not set, or was set through an extension");
      LiveArgument& argument = arguments.emplace_back(classify(calls.by_index.at(index)));
      lock.unlock();
      if (argument.object != nullptr) describe_memory(cl_, argument);
    } catch (const Error& error) {
      fail("argument {} {}", index, error.what());
    }
  }
  const std::lock_guard lock(mutex_);
  add_indirect(kernels_[kernel], context, arguments);
  number_shared_memory(arguments);
  return {arguments, ranges_};
}

}  // namespace clkiln
