#include "runtime/program/kernel.h"

#include <algorithm>
#include <map>

namespace clkiln {
namespace {

std::string name_of(const Dispatch& cl, cl_kernel kernel) {
  return ask(cl.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel).text();
}

cl_ulong local_memory(const Dispatch& cl, cl_kernel kernel, cl_device_id device) {
  return ask(cl.clGetKernelWorkGroupInfo, CL_KERNEL_LOCAL_MEM_SIZE, kernel, device).as<cl_ulong>();
}

void restore_order(const Dispatch& cl, const ProgramState& state, std::span<cl_kernel> kernels) {
  const Entry* record = state.record();
  if (record == nullptr || record->answers.kernels.size() != kernels.size()) return;
  std::map<std::string, cl_kernel> by_name;
  for (cl_kernel kernel : kernels) by_name[name_of(cl, kernel)] = kernel;
  std::vector<cl_kernel> ordered;
  for (const KernelAnswers& answers : record->answers.kernels) {
    if (const auto found = by_name.extract(answers.name)) ordered.push_back(found.mapped());
  }
  if (ordered.size() == kernels.size()) std::ranges::copy(ordered, kernels.begin());
}

cl_int create_by_name(const Dispatch& cl, const ProgramState& state, cl_uint room, cl_kernel* kernels, cl_uint& count) {
  const std::vector<KernelAnswers>& listed = state.record()->answers.kernels;
  if (kernels != nullptr && room < listed.size()) return CL_INVALID_VALUE;
  std::vector<OwnedKernel> made;
  for (size_t i = 0; kernels != nullptr && i < listed.size(); ++i) {
    cl_int code = CL_SUCCESS;
    made.emplace_back(cl, cl.clCreateKernel(state.holder(), listed[i].name.c_str(), &code));
    if (!made.back()) return code;
  }
  std::ranges::transform(made, kernels, &OwnedKernel::release);
  count = listed.size();
  return CL_SUCCESS;
}

}  // namespace

Kernel::Kernel(std::shared_ptr<Program> program, Program::State state, cl_kernel handle)
    : program_(std::move(program)), state_(std::move(state)), handle_(handle) {
  const std::string name = state_->loaded() ? name_of(program_->cl(), handle) : "";
  for (const auto& code : state_->codes()) {
    const KernelAnswers* answers = code.record ? code.record->answers.kernel(name) : nullptr;
    if (answers != nullptr && !answers->info.empty()) {
      records_.push_back({code.device, answers, local_memory(program_->cl(), handle, code.device)});
    }
  }
  program_->attach(state_);
}

Kernel::Kernel(const Kernel& original, cl_kernel handle)
    : program_(original.program_), state_(original.state_), handle_(handle), records_(original.records_) {
  program_->attach(state_);
}

CacheKey Kernel::key() const {
  const auto code = std::ranges::find_if(state_->codes(), [](const auto& one) { return !one.key.empty(); });
  return code != state_->codes().end() ? code->key : "";
}

cl_int Kernel::info(const Query& query) const {
  if (query.name == CL_KERNEL_PROGRAM) return query.reply(Answer::of(owner()));
  const Answer* recorded = records_.empty() ? nullptr : find_answer(records_[0].answers->info, query.name);
  return recorded != nullptr ? query.reply(*recorded) : query.forward(program_->cl().clGetKernelInfo, handle_);
}

cl_int Kernel::argument_info(cl_uint index, const Query& query) const {
  if (records_.empty()) return query.forward(program_->cl().clGetKernelArgInfo, handle_, index);
  const KernelAnswers& kernel = *records_[0].answers;
  if (index >= kernel.arguments.size()) return kernel.no_such_argument;
  if (const Answer* recorded = find_answer(kernel.arguments[index], query.name)) return query.reply(*recorded);
  // The binary may have no argument info to refuse an unknown query with.
  if (kernel.arguments[index].at(0).code == CL_SUCCESS) return CL_INVALID_VALUE;
  return query.forward(program_->cl().clGetKernelArgInfo, handle_, index);
}

cl_int Kernel::work_group_info(cl_device_id device, const Query& query) const {
  if (state_->row().hazards.back_end_runs_on_load)
    return query.forward(program_->cl().clGetKernelWorkGroupInfo, handle_, device);
  const auto* code =
      device == nullptr && state_->codes().size() == 1 ? state_->codes().data() : state_->code_of(device);
  const auto on = std::ranges::find(records_, code != nullptr ? code->device : nullptr, &OnDevice::device);
  const Answer* recorded = on == records_.end() ? nullptr : find_answer(on->answers->work_group, query.name);
  if (recorded == nullptr) return query.forward(program_->cl().clGetKernelWorkGroupInfo, handle_, device);
  if (query.name != CL_KERNEL_LOCAL_MEM_SIZE || recorded->code != CL_SUCCESS) return query.reply(*recorded);
  const cl_ulong arguments = local_memory(program_->cl(), handle_, on->device) - on->local_memory_at_start;
  return query.reply(Answer::of(recorded->as<cl_ulong>() + arguments));
}

cl_int create_kernels(const Dispatch& cl, const ProgramState& state, cl_uint room, cl_kernel* kernels, cl_uint& count) {
  if (const cl_int refusal = state.list_refusal()) return refusal;
  if (state.kernel_refusal() != CL_SUCCESS) {
    count = 0;
    return CL_SUCCESS;
  }
  // Intel's driver lists each kernel twice in a program that was loaded for two GPUs, and crashes on making them all.
  if (state.loaded() && ask(cl.clGetProgramInfo, CL_PROGRAM_NUM_KERNELS, state.holder()).as<size_t>() >
                            state.record()->answers.kernels.size())
    return create_by_name(cl, state, room, kernels, count);
  const cl_int code = cl.clCreateKernelsInProgram(state.holder(), room, kernels, &count);
  if (code == CL_SUCCESS && kernels != nullptr) restore_order(cl, state, {kernels, std::min(room, count)});
  return code;
}

}  // namespace clkiln
