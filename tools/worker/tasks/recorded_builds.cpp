// Building a recipe without its application.
#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/key_options.h"
#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/run.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {

void make_harmless(Recipe& recipe) {
  if (recipe.step > Step::link || recipe.language > Language::il)
    throw Bypass("it takes a binary, which belongs to one driver");
  check_options_are_modelled(recipe.options);
  for (const Option& option : parse_options(recipe.options)) {
    // A driver that does not know quotes would take what follows a space for another option.
    const Strings words = split(option.plain(), " \t\r\n\f\v");
    if (std::any_of(words.begin() + 1, words.end(), [](const std::string& word) {
          return matches_any({"-*", "@*"}, word);
        }))
      throw Bypass(fmt::format("option {} may hide another", option.text));
  }
  if (!without_options(recipe.internal_options, joined_options(gtpin_option, "-cl-kernel-debug-enable")).empty())
    throw Bypass("it has internal options that clkiln does not add");
  recipe.hidden_macro = recipe.internal_options.empty() ? "" : safe_file_name(recipe.hidden_macro);
  recipe.igc_only = false;
  recipe.starts_elsewhere = false;
  recipe.layers_below.clear();
  std::ranges::for_each(recipe.inputs, make_harmless);
}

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
