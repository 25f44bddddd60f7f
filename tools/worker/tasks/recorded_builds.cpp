// Building a recipe without its application.

#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/run.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {

Recipe build_recorded(Runtime& runtime, BuildRequest::Fields fields,
                      const std::function<void(const BuildResult&)>& each) {
  Purpose of_inputs = fields.purpose;
  if (auto* guess = std::get_if<GuessedStep>(&of_inputs)) guess->gives_way = false;  // the link needs them
  for (Recipe& input : fields.recipe.inputs) {
    if (input.step == Step::load) continue;
    input = build_recorded(runtime,
                           {.recipe = input,
                            .context = fields.context,
                            .devices = fields.devices,
                            .targets = fields.targets,
                            .purpose = of_inputs},
                           each);
  }
  enter_folder_of(fields.recipe);
  const BuildResult result = run(runtime, BuildRequest(std::move(fields)));
  each(result);
  if (!result.succeeded) fail("{} on {}", describe_code(result.code), result.devices.at(0).name);
  if (result.recipe.digest.empty()) fail("it cannot be cached on {}", result.devices.at(0).name);
  return result.recipe;
}

}  // namespace clkiln
