#include "runtime/pipeline/rewriting.h"

#include "runtime/model/options.h"

namespace clkiln {
namespace {

void apply_rule(const Rule& rule, Recipe& recipe) {
  if (!rule.remove_options.empty()) recipe.options = without_options(recipe.options, rule.remove_options);
  for (const Option& option : parse_options(rule.add_options)) {
    if (step_accepts(recipe, option)) recipe.options = joined_options(recipe.options, option.text);
  }
}

void rewrite_options(const Runtime& runtime, BuildRequest::Fields& request) {
  Recipe& recipe = request.recipe;
  apply_rule(runtime.settings.for_all, recipe);
  const RuleSubject subject = rule_subject(runtime.owner, names_of(request.devices), recipe);
  for (const Rule& rule : runtime.settings.rules) {
    if (subject.fits(rule)) apply_rule(rule, recipe);
  }
  if (!has_option(recipe.options, gtpin_option)) return;
  recipe.options = without_options(recipe.options, gtpin_option);
  const DriverRow& row = *request.devices[0].driver->row;
  if (matches_any(row.options.internal_options, gtpin_option))
    recipe.internal_options = gtpin_option;
  else
    request.rewrites.notes.push_back(fmt::format("{} is dropped: {} does not know it", gtpin_option, row.name));
}

void rewrite(Runtime& runtime, BuildRequest::Fields& request) {
  request.rewrites.asked_options = request.recipe.options;
  const auto* call = std::get_if<ApplicationStep>(&request.purpose);
  if (call != nullptr && call->driver_only) return;
  if (request.recipe.language != Language::binary) rewrite_options(runtime, request);
  if (runtime.debugger) runtime.debugger->rewrite_sources(runtime, request);
}

}  // namespace

BuildRequest rewritten(Runtime& runtime, const BuildRequest& request) {
  return request.with([&](BuildRequest::Fields& fields) { rewrite(runtime, fields); });
}

}  // namespace clkiln
