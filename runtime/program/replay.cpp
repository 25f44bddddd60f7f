#include "runtime/program/replay.h"

#include <unistd.h>

#include <algorithm>

namespace clkiln {
namespace {

bool have_same_content(const std::vector<FoundHeader>& ours, const std::vector<FoundHeader>& theirs) {
  return std::ranges::equal(ours, theirs, {}, &FoundHeader::content, &FoundHeader::content);
}

/// If the folder is gone, the key tells whether that matters.
void enter(const std::string& folder) {
  if (chdir(folder.c_str()) != 0 && chdir("/") != 0) fail_errno("/");
}

}  // namespace

RecipeAsBuilt::RecipeAsBuilt(const CacheFolder& cache, const Recipe& recipe, const Driver& driver,
                             bool may_change_folder)
    : driver_(driver), recipe_(recipe) {
  if (may_change_folder) enter(recipe.folder);
  std::optional<Manifest> now = describe_now(recipe);
  if (!recipe.files.empty() && !(now && have_same_content(now->headers, recipe.files))) {
    try {
      Recipe moved = restored_.emplace(cache, recipe).recipe(may_change_folder);
      if (may_change_folder) enter(moved.folder);
      now = describe_now(moved);
      if (now && have_same_content(now->headers, recipe.files)) recipe_ = std::move(moved);
    } catch (const Error&) {
      return;  // the headers as they are now must do
    }
  }
  exact_ = now && now->digest() == recipe.digest;
  if (exact_) header_versions_ = now->header_versions;
}

std::optional<Manifest> RecipeAsBuilt::describe_now(const Recipe& recipe) const {
  try {
    return describe(recipe, driver_);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool RecipeAsBuilt::still_holds() const {
  const std::optional<Manifest> now = exact_ ? describe_now(recipe_) : std::nullopt;
  return now && now->digest() == recipe_.digest && now->header_versions == header_versions_;
}

Compiled replay(Runtime& runtime, Order order, bool& exact, bool may_change_folder) {
  std::vector<OwnedProgram> parts;
  for (const Recipe& input : order.recipe.inputs) {
    if (input.step == Step::load) {
      parts.push_back(create_program(runtime.cl, order.context, ids_of(order.devices), input));
    } else {
      Compiled part = replay(runtime, {input, order.context, order.devices, order.named}, exact, may_change_folder);
      if (!part.succeeded) fail("an input of the link does not compile: {}", describe_code(part.code));
      parts.push_back(std::move(part.made));
    }
    order.parts.push_back(parts.back().get());
  }
  const RecipeAsBuilt as_built(runtime.cache.folder(), order.recipe, *order.devices.at(0).driver, may_change_folder);
  order.recipe = as_built.recipe();
  Compiled compiled = runtime.driver_compiler.compile(order);
  compiled.inputs = std::move(parts);
  exact = exact && as_built.still_holds();
  return compiled;
}

}  // namespace clkiln
