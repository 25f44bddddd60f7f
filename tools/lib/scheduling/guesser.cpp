#include "tools/lib/scheduling/guesser.h"

#include <algorithm>

#include "tools/lib/scheduling/recipe_change.h"

namespace clkiln {

void Guesser::see(const TrailRecord& step) {
  const bool missed = step.what == TrailRecord::What::miss;
  seen_.emplace(step.identity, step.asked.options, step.devices);
  const auto foreseen = std::ranges::find_if(guesses_, [&](const Guess& guess) {
    return !guess.reached && guess.step.identity == step.identity && guess.step.recipe.options == step.asked.options;
  });
  if (foreseen != guesses_.end() && (!missed || step.devices == anchor_.devices)) {
    foreseen->reached = true;
    ++confirmed_;
    plans_in_vain_ = 0;
    trust_ = std::min(trust_ + 1, highest_trust);
  } else if (missed && !step.identity.empty()) {
    const bool has_new_plan = plans_in_vain_ < most_plans_in_vain && follow_plan_from(step);
    trust_ = has_new_plan ? std::max(trust_, 1) : std::max(trust_ - 1, 0);
  }
}

void Guesser::give_up() {
  plans_in_vain_ = most_plans_in_vain;
  trust_ = 0;
  guesses_.clear();
}

std::vector<Plan> Guesser::plans_for(const TrailRecord& miss) {
  std::vector<Plan> plans = plans_with_(miss.identity);
  if (plans.empty() && !miss.lasting_identity.empty()) {
    plans = plans_with_(miss.lasting_identity);
    std::set<std::string> identities;
    for (const auto& step : seen_) identities.insert(std::get<0>(step));
    for (const Plan& plan : plans) {
      if (miss.asked.sources.size() > 0) edits_.learn(miss, plan, identities);
    }
  }
  for (Plan& plan : plans) edits_.apply_to(plan);
  return plans;
}

bool Guesser::follow_plan_from(const TrailRecord& miss) {
  const std::vector<Plan> plans = plans_for(miss);
  const Plan* best = nullptr;
  size_t position = 0;
  std::optional<RecipeChange> change;
  for (const Plan& plan : plans) {
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      if (plan.steps[i].identity != miss.identity) continue;
      const RecipeChange candidate(plan.steps[i].recipe, miss.asked);
      if (change && change->size() <= candidate.size()) continue;
      change.emplace(candidate);
      best = &plan;
      position = i;
    }
  }
  if (best == nullptr) return false;
  ++plans_in_vain_;
  anchor_ = miss;
  guesses_.clear();
  std::set<std::string> inputs;
  for (const PlanStep& step : best->steps) {
    for (const Recipe& input : step.recipe.inputs) inputs.insert(input.digest);
  }
  // Those before it come last, for an application that has begun elsewhere this time.
  for (size_t i = 1; i < std::min(best->steps.size(), most_plan_steps); ++i) {
    PlanStep step = best->steps[(position + i) % best->steps.size()];
    if (step.recipe.sources.size() == 0 && step.recipe.inputs.empty()) continue;  // the plan has only its key
    step.recipe = change->applied_to(std::move(step.recipe));
    const auto was_seen = [&](const Strings& devices) {
      return seen_.contains({step.identity, step.recipe.options, devices});
    };
    // A link of the miss cannot begin before the application's own.
    if (std::ranges::count(step.recipe.inputs, best->steps[position].recipe.digest, &Recipe::digest) > 0) continue;
    const bool is_input = inputs.contains(step.recipe.digest);
    if (step.identity.empty() || !(was_seen({}) || was_seen(miss.devices)))
      guesses_.push_back({.step = std::move(step), .is_input = is_input});
  }
  return true;
}

size_t Guesser::width() const {
  // The last core is free only while the application waits, and a worker's first build takes several times as long as
  // its others. For a few programs, it is better that the application does its share.
  const bool few = guesses_.size() <= 4 * size_t{anchor_.width};
  return anchor_.width - (few && anchor_.width > 1 ? 1 : 0);
}

std::vector<Guesser::Guess*> Guesser::guesses_within_reach() {
  // It runs only so far ahead as the application has shown that it follows.
  size_t room = is_refuted() ? 0 : 2 * size_t{anchor_.width} + 4 * confirmed_;
  std::vector<Guess*> open;
  for (Guess& guess : guesses_) {
    if (guess.reached || guess.is_input) continue;
    if (room == 0) break;
    --room;
    if (!guess.begun) open.push_back(&guess);
  }
  return open;
}

Guesser::Guess* Guesser::one_that_outlasts_all(const std::vector<Guess*>& open) const {
  // A plan may hold any number.
  const auto time_of = [](const Guess* guess) { return std::clamp<Duration>(guess->step.build_time, 0s, 1h); };
  Duration all{};
  for (const Guess* guess : open) all += time_of(guess);
  Guess* longest = std::ranges::max(open, {}, time_of);
  return time_of(longest) > all / width() ? longest : nullptr;
}

std::optional<PlanStep> Guesser::next() {
  const size_t begun = std::ranges::count_if(guesses_, &Guess::begun);
  const std::vector<Guess*> open = guesses_within_reach();
  if (open.empty()) return std::nullopt;
  const bool leaves_first_to_application = open.size() > 1 && width() < anchor_.width && begun >= width();
  Guess* chosen = open[leaves_first_to_application ? 1 : 0];
  if (Guess* longest = width() > 2 ? one_that_outlasts_all(open) : nullptr) chosen = longest;
  chosen->begun = true;
  return chosen->step;
}

}  // namespace clkiln
