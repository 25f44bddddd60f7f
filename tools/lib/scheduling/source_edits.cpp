#include "tools/lib/scheduling/source_edits.h"

#include <algorithm>

namespace clkiln {

void SourceEdits::learn(const TrailRecord& miss, const Plan& plan, const std::set<std::string>& identities_of_run) {
  std::set<std::string> ruled_out = identities_of_run;
  for (const Edit& edit : edits_) {
    if (edit.identity != miss.identity) ruled_out.insert(edit.identity_before);
  }
  for (const PlanStep& step : plan.steps) {
    const bool is_new = !step.identity.empty() && ruled_out.insert(step.identity).second;
    if (!is_new || lasting_part_of(step.recipe.label()) != lasting_part_of(miss.name)) continue;
    edits_.push_back({step.identity, step.recipe.sources, miss.identity, miss.asked.sources});
    return;
  }
}

void SourceEdits::apply_to(Recipe& recipe) const {
  const auto edit = std::ranges::find(edits_, recipe.sources, &Edit::before);
  if (edit != edits_.end()) recipe.sources = edit->after;
  for (Recipe& input : recipe.inputs) apply_to(input);
}

void SourceEdits::apply_to(Plan& plan) const {
  for (PlanStep& step : plan.steps) {
    const auto edit = std::ranges::find(edits_, step.identity, &Edit::identity_before);
    if (edit != edits_.end()) {
      step.identity = edit->identity;
      step.recipe.sources = edit->after;
    }
    for (Recipe& input : step.recipe.inputs) apply_to(input);
  }
}

}  // namespace clkiln
