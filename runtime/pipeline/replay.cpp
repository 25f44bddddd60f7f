#include "runtime/pipeline/replay.h"

#include <algorithm>

namespace clkiln {
namespace {

bool have_same_content(const std::vector<FoundHeader>& ours, const std::vector<FoundHeader>& theirs) {
  return std::ranges::equal(ours, theirs, {}, &FoundHeader::content, &FoundHeader::content);
}

bool are_inputs_of(const Recipe& recipe, const KeyInputs& inputs) {
  return inputs.digest() == (recipe.digest.empty() ? recipe.digest_above_layers : recipe.digest);
}

}  // namespace

RecipeAsBuilt::RecipeAsBuilt(const CacheFolder& cache, const Recipe& recipe, const Driver& driver,
                             bool may_change_folder)
    : driver_(driver), recipe_(recipe) {
  if (may_change_folder) enter_folder_of(recipe);
  std::optional<KeyInputs> now = describe_now(recipe);
  // A header that has come since counts too: the source may test for it.
  if (now ? !have_same_content(now->headers, recipe.files) : !recipe.files.empty()) {
    try {
      recipe_ = restored_.emplace(cache, recipe).recipe(may_change_folder);
      if (may_change_folder) enter_folder_of(recipe_);
      now = describe_now(recipe_);
    } catch (const Error&) {
      return;  // the headers as they are now must do
    }
  }
  exact_ = now && are_inputs_of(recipe, *now);
  if (exact_) header_versions_ = now->header_versions;
}

std::optional<KeyInputs> RecipeAsBuilt::describe_now(const Recipe& recipe) const {
  try {
    return describe(recipe, driver_);
  } catch (const Error&) {
    return std::nullopt;  // its inputs can no longer be bounded
  }
}

bool RecipeAsBuilt::still_holds() const {
  const std::optional<KeyInputs> now = exact_ ? describe_now(recipe_) : std::nullopt;
  return now && are_inputs_of(recipe_, *now) && now->header_versions == header_versions_;
}

bool can_replay_exactly(Runtime& runtime, const Recipe& recipe, const Driver& driver) {
  if (recipe.step == Step::load) return true;
  const auto is_exact = [&](const Recipe& input) { return can_replay_exactly(runtime, input, driver); };
  return std::ranges::all_of(recipe.inputs, is_exact) &&
         RecipeAsBuilt(runtime.cache.folder(), recipe, driver).is_exact();
}

BuildResult replay(Runtime& runtime, const BuildRequest& request, bool may_change_folder) {
  std::vector<OwnedProgram> parts;
  std::string why_inexact;
  for (const Recipe& input : request->recipe.inputs) {
    if (input.step == Step::load) {
      parts.push_back(create_program(runtime.cl, request->context, ids_of(request->devices), input));
      continue;
    }
    BuildResult part =
        replay(runtime, BuildRequest({input, request->context, request->devices, request->named}), may_change_folder);
    if (!part.succeeded) fail("an input of the link does not compile: {}", describe_code(part.code));
    if (why_inexact.empty()) why_inexact = part.why_inexact;
    parts.push_back(std::move(part.made));
  }
  const RecipeAsBuilt as_built(runtime.cache.folder(), request->recipe, request.driver(), may_change_folder);
  BuildResult result = runtime.back_ends.driver().compile(request.with([&](BuildRequest::Fields& fields) {
    fields.recipe = as_built.recipe();
    for (const OwnedProgram& part : parts) fields.inputs.push_back({part.get()});
  }));
  result.inputs = std::move(parts);
  result.why_inexact =
      as_built.still_holds() ? why_inexact : "its headers or the driver's variables are not as they were";
  return result;
}

void enter_folder_of(const Recipe& recipe) {
  if (!try_enter_folder(recipe.folder)) enter_folder("/");
}

}  // namespace clkiln
