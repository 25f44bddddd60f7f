#include "tools/lib/scheduling/guesser.h"

#include <algorithm>
#include <cmath>

#include "runtime/jobs/job_environment.h"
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

bool Guesser::follow_plan_from(const TrailRecord& miss) {
  const std::vector<Plan> plans = plans_with_(miss.identity);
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
  context_time_ = driver_row_of(miss.environment).costs.context_time;
  most_workers_ = context_time_ > 0s ? workers_worth_their_contexts() : SIZE_MAX;
  return true;
}

size_t Guesser::workers_worth_their_contexts() const {
  Duration all{};
  Duration longest = 1ms;
  for (const Guess& guess : guesses_) {
    const Duration time = guess.step.build_time > 0s ? std::min<Duration>(guess.step.build_time, 1h) : 300ms;
    all += time;
    longest = std::max(longest, time);
  }
  // Contexts are made in turn. With n workers beside the application, the plan takes n contexts' time and an (n + 1)th
  // of the work, which is least at this n. Nor does it end before its longest step, which has a worker to itself.
  const double best = std::sqrt(1.0 * all / context_time_) - 1;
  return static_cast<size_t>(std::clamp(best, 0.0, std::ceil(1.0 * all / longest) + 1));
}

bool Guesser::wants_workers_gone() const {
  return context_time_ > 0s && std::ranges::all_of(guesses_, [](const Guess& guess) {
           return guess.begun || guess.reached || guess.is_input;
         });
}

size_t Guesser::width() const {
  // The last core is free only while the application waits, and a worker's first build takes several times as long as
  // its others. For a few programs, it is better that the application does its share.
  const bool few = guesses_.size() <= 4 * size_t{anchor_.width};
  return std::min<size_t>(most_workers_, anchor_.width - (few && anchor_.width > 1 ? 1 : 0));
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

std::optional<PlanStep> Guesser::next() {
  const size_t begun = std::ranges::count_if(guesses_, &Guess::begun);
  // Workers that make their contexts together are ready together, and late. So the longest step gets a head start,
  // and the others follow by their length, so that the few workers finish together.
  if (begun == 1 && first_begun_.elapsed() < context_time_) return std::nullopt;
  const std::vector<Guess*> open = guesses_within_reach();
  if (open.empty()) return std::nullopt;
  const bool leaves_first_to_application = open.size() > 1 && width() < anchor_.width && begun >= width();
  const auto build_time_of = [](const Guess* guess) { return guess->step.build_time; };
  Guess* chosen =
      context_time_ > 0s ? std::ranges::max(open, {}, build_time_of) : open[leaves_first_to_application ? 1 : 0];
  if (begun == 0) first_begun_ = Stopwatch();
  chosen->begun = true;
  return chosen->step;
}

}  // namespace clkiln
