// Extension functions that take or make a program. The application gets ours in place of the driver's.
#include <array>

#include "layer/layer.h"

namespace clkiln {
namespace {

/// The driver's function, for the platform of `context`.
template <typename Function>
Function* drivers(const char* name, cl_context context) {
  const Dispatch& cl = layer->next;
  auto* device = ask(cl.clGetContextInfo, CL_CONTEXT_DEVICES, context).as<cl_device_id>();
  auto* platform = ask(cl.clGetDeviceInfo, CL_DEVICE_PLATFORM, device).as<cl_platform_id>();
  return platform == nullptr ? nullptr
                             : reinterpret_cast<Function*>(cl.clGetExtensionFunctionAddressForPlatform(platform, name));
}

constexpr std::array names{"clCreateProgramWithILKHR", "clEnqueueReadHostPipeINTEL", "clEnqueueWriteHostPipeINTEL",
                           "clGetDeviceFunctionPointerINTEL", "clGetDeviceGlobalVariablePointerINTEL"};

cl_program CL_API_CALL create_with_il_khr(cl_context context, const void* il, size_t size, cl_int* code_returned) {
  cl_program program = nullptr;
  const cl_int code = guarded([&] {
    cl_int answer = CL_INVALID_CONTEXT;
    if (auto* create = drivers<decltype(create_with_il_khr)>(names[0], context))
      program = create(context, il, size, &answer);
    return answer;
  });
  if (code_returned != nullptr) *code_returned = code;
  return follow_il(program, context, il, size);
}

/// Each of these takes a queue or a device, and then the program whose code it needs.
template <size_t Index, typename... Rest>
cl_int CL_API_CALL on_code(void* first, cl_program handle, Rest... rest) {
  return guarded([&] {
    auto* context = ask(layer->next.clGetProgramInfo, CL_PROGRAM_CONTEXT, handle).template as<cl_context>();
    auto* function = drivers<cl_int(void*, cl_program, Rest...)>(names[Index], context);
    const auto program = layer->program_for(handle);
    return function == nullptr ? CL_INVALID_PROGRAM
                               : function(first, program ? program->state()->code() : handle, rest...);
  });
}

template <size_t Index>
constexpr auto on_host_pipe = &on_code<Index, const char*, cl_bool, void*, size_t, cl_uint, const cl_event*, cl_event*>;

void* ours_for(const char* name, void* theirs) {
  const std::array<void*, names.size()> ours{
      reinterpret_cast<void*>(create_with_il_khr), reinterpret_cast<void*>(on_host_pipe<1>),
      reinterpret_cast<void*>(on_host_pipe<2>), reinterpret_cast<void*>(&on_code<3, const char*, cl_ulong*>),
      reinterpret_cast<void*>(&on_code<4, const char*, size_t*, void**>)};
  for (size_t i = 0; theirs != nullptr && i < names.size(); ++i) {
    if (std::string_view(name) == names[i]) return ours[i];
  }
  return theirs;
}

void* CL_API_CALL address_for_platform(cl_platform_id platform, const char* name) {
  return ours_for(name, layer->next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void* CL_API_CALL address(const char* name) { return ours_for(name, layer->next.clGetExtensionFunctionAddress(name)); }

}  // namespace

void route_extensions(Dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = address_for_platform;
  table.clGetExtensionFunctionAddress = address;
}

}  // namespace clkiln
