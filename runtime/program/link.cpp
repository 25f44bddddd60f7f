#include "runtime/program/link.h"

#include "runtime/program/rewriting.h"

namespace clkiln {

std::optional<Linked> link(Runtime& runtime, cl_context context, const Call& call,
                           const std::vector<std::shared_ptr<Program>>& inputs) {
  const auto available = ask(runtime.cl.clGetContextInfo, CL_CONTEXT_DEVICES, context).array<cl_device_id>();
  const std::optional<DeviceIds> devices = devices_for(call, ProgramState(runtime.cl, nullptr, available));
  if (!devices || inputs.empty()) return std::nullopt;

  Recipe recipe{.step = Step::link};
  std::string obstacle = call.repeats_a_device() ? "the call names a device twice" : "";
  for (const auto& input : inputs) {
    recipe.inputs.push_back(input->as_input(*devices));
    if (input->context() != context) obstacle = "an input belongs to another context";
  }
  Order order = order_for(runtime, std::move(recipe), call, context, *devices, available);
  order.driver_only = !obstacle.empty();
  rewrite(runtime, order);
  Build build(runtime, std::move(order), obstacle);
  if (!build.load()) {
    std::vector<cl_program> parts;
    for (const auto& input : inputs) {
      parts.push_back(build.uses_igc() ? input->state()->code() : input->really_compiled());
      if (parts.back() != nullptr) continue;
      parts.back() = input->state()->code();
      build.withhold("the headers of an input have changed since it was compiled");
    }
    build.compile(std::move(parts));
  }
  Built built = build.finish();

  Linked linked{built.code, nullptr, std::move(built.notice)};
  if (built.made) {
    linked.program = std::make_shared<Program>(runtime, context, built, call);
    linked.notice.program = {};
    built.made.release();
  }
  return linked;
}

}  // namespace clkiln
