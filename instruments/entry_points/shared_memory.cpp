// The entry points for SVM and for Intel's unified memory. Like those of capturing.cpp, they are in use only under
// `clkiln run --capture`.
#include <CL/cl_ext.h>

#include "instruments/entry_points/instruments.h"

namespace clkiln {
namespace {

ArgumentBook& allocation_book() { return instruments().capturer->book; }

void* CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, unsigned alignment) {
  void* start = layer->next.clSVMAlloc(context, flags, size, alignment);
  if (start != nullptr)
    guarded([&] { allocation_book().add_allocation({start, size, context, (flags & CL_MEM_SVM_ATOMICS) != 0}); });
  return start;
}

cl_int free_when_copied(void* start, const std::function<cl_int()>& free) {
  return guarded([&] { return allocation_book().remove_allocation(start, free); }, free);
}

void CL_API_CALL free_svm(cl_context context, void* start) {
  free_when_copied(start, [=] {
    layer->next.clSVMFree(context, start);
    return CL_SUCCESS;
  });
}

cl_int CL_API_CALL enqueue_free(cl_command_queue queue, cl_uint count, void** starts,
                                void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*), void* data,
                                cl_uint awaited_count, const cl_event* awaited, cl_event* event) {
  for (cl_uint i = 0; starts != nullptr && callback == nullptr && i < count; ++i)
    free_when_copied(starts[i], [] { return CL_SUCCESS; });
  return layer->next.clEnqueueSVMFree(queue, count, starts, callback, data, awaited_count, awaited, event);
}

cl_int CL_API_CALL set_svm_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  const cl_int code = layer->next.clSetKernelArgSVMPointer(kernel, index, pointer);
  if (code == CL_SUCCESS) guarded([&] { allocation_book().set_pointer(kernel, index, pointer); });
  return code;
}

void note_execution_info(cl_kernel kernel, cl_kernel_exec_info name, std::string_view value) {
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL)
    allocation_book().add_indirect_pointers(kernel, value);
  const bool is_about_access = name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
                               name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ||
                               name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
  if (is_about_access && value_at<cl_bool>(value, 0) != CL_FALSE) allocation_book().set_reaches_unified_memory(kernel);
}

cl_int CL_API_CALL set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  const cl_int code = layer->next.clSetKernelExecInfo(kernel, name, size, value);
  if (code == CL_SUCCESS && value != nullptr)
    guarded([&] { note_execution_info(kernel, name, {static_cast<const char*>(value), size}); });
  return code;
}

/// Null if `context` is none, or its driver lacks the function.
template <typename Function>
Function extension(const char* name, cl_context context) noexcept {
  return reinterpret_cast<Function>(
      guarded([&] { return function_of_driver(name, context); }, []() -> void* { return nullptr; }));
}

void* noted_as_unified(void* start, size_t size, cl_context context) noexcept {
  const auto copy = extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL", context);
  if (start != nullptr && copy != nullptr)
    guarded([&] { allocation_book().add_allocation({start, size, context, false, copy}); });
  return start;
}

void* no_allocation(cl_int* code) {
  if (code != nullptr) *code = CL_INVALID_CONTEXT;
  return nullptr;
}

void* CL_API_CALL allocate_on_host(cl_context context, const cl_mem_properties_intel* properties, size_t size,
                                   cl_uint alignment, cl_int* code) {
  const auto allocate = extension<clHostMemAllocINTEL_fn>("clHostMemAllocINTEL", context);
  if (allocate == nullptr) return no_allocation(code);
  return noted_as_unified(allocate(context, properties, size, alignment, code), size, context);
}

template <const char* Name>
void* CL_API_CALL allocate_for_device(cl_context context, cl_device_id device,
                                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                                      cl_int* code) {
  const auto allocate = extension<clDeviceMemAllocINTEL_fn>(Name, context);
  if (allocate == nullptr) return no_allocation(code);
  return noted_as_unified(allocate(context, device, properties, size, alignment, code), size, context);
}

template <const char* Name>
cl_int CL_API_CALL free_unified(cl_context context, void* start) {
  const auto free = extension<clMemFreeINTEL_fn>(Name, context);
  if (free == nullptr) return CL_INVALID_CONTEXT;
  return free_when_copied(start, [=] { return free(context, start); });
}

/// The pointers of extensions other than Intel's are in no allocation that we know, so their launches are not captured.
template <const char* Name>
cl_int CL_API_CALL set_extensions_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  cl_context context = nullptr;
  layer->next.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(void*), static_cast<void*>(&context), nullptr);
  const auto set = extension<clSetKernelArgMemPointerINTEL_fn>(Name, context);
  const cl_int code = set != nullptr ? set(kernel, index, pointer) : CL_INVALID_KERNEL;
  if (code == CL_SUCCESS) guarded([&] { allocation_book().set_pointer(kernel, index, pointer); });
  return code;
}

// NOLINTBEGIN(modernize-avoid-c-arrays): a template's argument must be an array with a name
constexpr char on_device[] = "clDeviceMemAllocINTEL";
constexpr char shared_with_device[] = "clSharedMemAllocINTEL";
constexpr char free_at_once[] = "clMemFreeINTEL";
constexpr char free_after_use[] = "clMemBlockingFreeINTEL";
constexpr char pointer_of_intel[] = "clSetKernelArgMemPointerINTEL";
constexpr char pointer_of_arm[] = "clSetKernelArgSVMPointerARM";
constexpr char device_address[] = "clSetKernelArgDevicePointerEXT";
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void route_shared_memory(Dispatch& table) {
  table.clSVMAlloc = allocate_svm;
  table.clSVMFree = free_svm;
  table.clEnqueueSVMFree = enqueue_free;
  table.clSetKernelArgSVMPointer = set_svm_pointer;
  table.clSetKernelExecInfo = set_execution_info;
}

void* shared_memory_function(std::string_view name) {
  const auto row = [](std::string_view its_name, auto* function) {
    return std::pair(its_name, reinterpret_cast<void*>(function));
  };
  for (const auto& [its_name, function] :
       {row("clSVMAlloc", allocate_svm), row("clSVMFree", free_svm), row("clEnqueueSVMFree", enqueue_free),
        row("clSetKernelArgSVMPointer", set_svm_pointer), row("clSetKernelExecInfo", set_execution_info),
        row("clHostMemAllocINTEL", allocate_on_host), row(on_device, &allocate_for_device<on_device>),
        row(shared_with_device, &allocate_for_device<shared_with_device>),
        row(free_at_once, &free_unified<free_at_once>), row(free_after_use, &free_unified<free_after_use>),
        row(pointer_of_intel, &set_extensions_pointer<pointer_of_intel>),
        row(pointer_of_arm, &set_extensions_pointer<pointer_of_arm>),
        row(device_address, &set_extensions_pointer<device_address>)}) {
    if (its_name == name) return function;
  }
  return nullptr;
}

}  // namespace clkiln
