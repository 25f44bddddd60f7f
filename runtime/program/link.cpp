#include "runtime/program/link.h"

#include "runtime/pipeline/rewriting.h"
#include "runtime/pipeline/run.h"

namespace clkiln {

std::optional<BuildResult> link(Runtime& runtime, cl_context context, const ApiArguments& arguments,
                                const std::vector<std::shared_ptr<Program>>& inputs) {
  const auto available = ask(runtime.cl.clGetContextInfo, CL_CONTEXT_DEVICES, context).array<cl_device_id>();
  const std::optional<DeviceIds> devices = devices_for(arguments, ProgramState(runtime.cl, nullptr, available));
  if (!devices || inputs.empty()) return std::nullopt;

  BuildRequest::Fields fields = fields_for(runtime, {.step = Step::link}, arguments, context, *devices, available);
  auto& call = std::get<ApplicationStep>(fields.purpose);
  for (const auto& input : inputs) {
    const Program::State state = input->state();
    const Recipe& recipe = fields.recipe.inputs.emplace_back(input->as_input(*devices));
    // What is loaded or cached comes from a program with no history.
    fields.inputs.push_back(
        {state->holder(), [state] { return state->really_compiled(); }, !state->loaded() && recipe.digest.empty()});
    if (input->context() != context) call.obstacle = "an input belongs to another context";
  }
  call.driver_only = !call.obstacle.empty();
  return run_or_forward(runtime, rewritten(runtime, BuildRequest(std::move(fields))));
}

}  // namespace clkiln
