#include "runtime/cache/store/plan.h"

#include <algorithm>
#include <set>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

constexpr size_t most_leads = 4;

struct Lead {
  static constexpr std::string_view kind = "LEAD";
  Strings plans;
  CLKILN_FIELDS(plans)
};

Lead lead_for(const CacheFolder& cache, const std::string& identity) {
  return read_record<Lead>(cache.path(Part::leads, identity)).value_or(Lead());
}

}  // namespace

std::string program_identity(const KeyInputs& key_inputs) {
  std::string text;
  for (const Fact& fact : key_inputs.facts) {
    if (fact.about == Fact::About::step) text += fact.name;
    if (fact.about == Fact::About::source) text += fact.value;
  }
  return key_inputs.has(Fact::About::source) ? digest(text) : "";
}

CacheKey plan_name(Strings keys) {
  std::ranges::sort(keys);
  return digest(join(keys, ""));
}

void write_plan(const CacheFolder& cache, const CacheKey& name, const Plan& plan) {
  cache.write(Part::plans, name, seal(plan));
  std::set<std::string> seen;
  for (const PlanStep& step : plan.steps) {
    if (!is_key(step.identity) || !seen.insert(step.identity).second) continue;
    Lead lead = lead_for(cache, step.identity);
    std::erase(lead.plans, name);
    lead.plans.insert(lead.plans.begin(), name);
    lead.plans.resize(std::min(lead.plans.size(), most_leads));
    cache.write(Part::leads, step.identity, seal(lead));
  }
}

std::vector<Plan> plans_with(const CacheFolder& cache, const std::string& identity) {
  std::vector<Plan> plans;
  for (const std::string& name : is_key(identity) ? lead_for(cache, identity).plans : Strings()) {
    if (auto plan = is_key(name) ? read_record<Plan>(cache.path(Part::plans, name)) : std::nullopt)
      plans.push_back(std::move(*plan));
  }
  return plans;
}

CacheKey remote_name_of_keys(const CacheKey& first_key) { return digest("keys after " + first_key); }

CacheKey remote_name_of_plan(const std::string& first_identity) { return digest("plan after " + first_identity); }

}  // namespace clkiln
