// The entry points that make, count or ask about kernels.
#include "layer/layer.h"

namespace clkiln {
namespace {

template <typename... Arguments>
void follow(cl_kernel handle, const Arguments&... arguments) noexcept {
  if (handle == nullptr) return;
  guarded([&] {
    const auto kernel = std::make_shared<Kernel>(arguments..., handle);
    layer->kernels.add(handle, kernel);
    layer->programs.retain(kernel->owner(), &Programs::Row::holds);
  });
}

/// The state to try again with, now that `state` has not made a kernel that its record lists. Null if there is none.
Program::State second_try(Program& program, const Program::State& state) noexcept {
  return guarded([&] { return program.replace_twin(state); }, [] { return Program::State(); });
}

/// Some drivers compile a kernel when it is made.
std::shared_ptr<void> attend_to(const ProgramState& state) noexcept {
  LateCode* late_code = state.late_code();
  if (late_code == nullptr) return nullptr;
  return guarded([&] { return late_code->attend(); }, [] { return std::shared_ptr<void>(); });
}

cl_kernel CL_API_CALL create(cl_program handle, const char* name, cl_int* code) {
  const auto program = layer->program_for(handle);
  if (!program) return layer->next.clCreateKernel(handle, name, code);
  Program::State state = program->running_state();
  if (const cl_int refusal = state->kernel_refusal(); refusal != CL_SUCCESS && name != nullptr) {
    if (code != nullptr) *code = refusal;
    return nullptr;
  }
  const std::shared_ptr<void> attention = attend_to(*state);
  cl_kernel kernel = layer->next.clCreateKernel(state->holder(), name, code);
  if (kernel == nullptr && name != nullptr && state->promises_kernel(name)) {
    state = second_try(*program, state);
    if (state) kernel = layer->next.clCreateKernel(state->holder(), name, code);
  }
  follow(kernel, program, state);
  return kernel;
}

cl_int CL_API_CALL create_all(cl_program handle, cl_uint room, cl_kernel* kernels, cl_uint* count_returned) {
  const auto program = layer->program_for(handle);
  if (!program) return layer->next.clCreateKernelsInProgram(handle, room, kernels, count_returned);
  const auto ours = [&] {
    program->prepare_listing();
    Program::State state = program->running_state();
    const std::shared_ptr<void> attention = attend_to(*state);
    cl_uint own_count = 0;
    cl_uint& count = count_returned != nullptr ? *count_returned : own_count;
    // Where code has outlasted the latest step, that step still decides whether there is a list.
    const Program::State latest = program->state();
    cl_int code = latest == state ? CL_SUCCESS : create_kernels(layer->next, *latest, 0, nullptr, count);
    if (code != CL_SUCCESS) return code;
    code = create_kernels(layer->next, *state, room, kernels, count);
    // CL_INVALID_VALUE is for an array that is too short.
    const bool is_unexpected = code != CL_SUCCESS && code != CL_INVALID_VALUE && code != state->list_refusal();
    if (is_unexpected && state->promises_kernel("")) {
      state = second_try(*program, state);
      if (state) code = create_kernels(layer->next, *state, room, kernels, count);
    }
    for (cl_uint i = 0; code == CL_SUCCESS && kernels != nullptr && i < std::min(room, count); ++i)
      follow(kernels[i], program, state);
    return code;
  };
  return guarded(ours, [&] {
    return layer->next.clCreateKernelsInProgram(program->running_state()->holder(), room, kernels, count_returned);
  });
}

cl_kernel CL_API_CALL clone(cl_kernel handle, cl_int* code) {
  cl_kernel copy = layer->next.clCloneKernel(handle, code);
  if (const auto original = layer->kernels.find(handle)) follow(copy, *original);
  return copy;
}

cl_int CL_API_CALL retain(cl_kernel handle) {
  const cl_int code = layer->next.clRetainKernel(handle);
  if (code == CL_SUCCESS) layer->kernels.retain(handle);
  return code;
}

cl_int CL_API_CALL release(cl_kernel handle) {
  const auto last = layer->kernels.release(handle);
  if (last) layer->programs.release(last->owner(), &Programs::Row::holds);
  return layer->next.clReleaseKernel(handle);
}

cl_int CL_API_CALL info(cl_kernel handle, cl_kernel_info name, size_t size, void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto kernel = layer->kernels.find(handle);
  const auto plain = [&] { return query.forward(layer->next.clGetKernelInfo, handle); };
  return kernel ? guarded([&] { return kernel->info(query); }, plain) : plain();
}

cl_int CL_API_CALL argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size, void* value,
                                 size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto kernel = layer->kernels.find(handle);
  const auto plain = [&] { return query.forward(layer->next.clGetKernelArgInfo, handle, index); };
  return kernel ? guarded([&] { return kernel->argument_info(index, query); }, plain) : plain();
}

cl_int CL_API_CALL work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                   void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto kernel = layer->kernels.find(handle);
  const auto plain = [&] { return query.forward(layer->next.clGetKernelWorkGroupInfo, handle, device); };
  return kernel ? guarded([&] { return kernel->work_group_info(device, query); }, plain) : plain();
}

}  // namespace

void route_kernels(Dispatch& table) {
  table.clCreateKernel = create;
  table.clCreateKernelsInProgram = create_all;
  table.clCloneKernel = clone;
  table.clRetainKernel = retain;
  table.clReleaseKernel = release;
  table.clGetKernelInfo = info;
  table.clGetKernelArgInfo = argument_info;
  table.clGetKernelWorkGroupInfo = work_group_info;
}

}  // namespace clkiln
