#include "runtime/cache/store/plan.h"

#include <algorithm>
#include <span>
#include <utility>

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

/// Visits `recipe` and then its inputs.
void for_each_part(Recipe& recipe, const std::function<void(Recipe&)>& visit) {
  visit(recipe);
  for (Recipe& input : recipe.inputs) for_each_part(input, visit);
}

}  // namespace

size_t SourceTable::index_of(const SharedStrings& sources) {
  if (const auto known = indices_by_address_.find(&sources.all()); known != indices_by_address_.end())
    return known->second;
  uint64_t sum = 0;
  for (const std::string& source : sources) sum = sum * 31 + checksum(source);
  const auto [first, end] = indices_by_checksum_.equal_range(sum);
  const auto equal = std::find_if(first, end, [&](const auto& known) { return all_[known.second] == sources; });
  if (equal != end) return equal->second;
  indices_by_checksum_.emplace(sum, all_.size());
  indices_by_address_.emplace(&sources.all(), all_.size());
  all_.push_back(sources);
  return all_.size() - 1;
}

size_t SourceTable::share(Recipe& recipe) {
  const size_t known = all_.size();
  for_each_part(recipe, [&](Recipe& part) {
    const size_t index = index_of(part.sources);
    part.sources = all_[index];
  });
  size_t size = 0;
  for (const SharedStrings& sources : std::span(all_).subspan(known)) {
    for (const std::string& source : sources) size += source.size();
  }
  return size;
}

void Plan::fields(Packer& packer) const {
  std::vector<PlanStep> bare_steps = steps;
  SourceTable table;
  std::vector<uint64_t> indices;
  for (PlanStep& step : bare_steps)
    for_each_part(step.recipe,
                  [&](Recipe& part) { indices.push_back(table.index_of(std::exchange(part.sources, {}))); });
  packer(owner.application, bare_steps, may_be_uploaded, table.all(), indices, owner.program);
}

void Plan::fields(Unpacker& unpacker) {
  std::vector<SharedStrings> sources;
  std::vector<uint64_t> indices;
  unpacker(owner.application, steps, may_be_uploaded, sources, indices, owner.program);
  if (indices.empty()) return;
  size_t next = 0;
  for (PlanStep& step : steps) {
    for_each_part(step.recipe, [&](Recipe& part) {
      if (next == indices.size() || indices[next] >= sources.size()) fail("a step has no source");
      part.sources = sources[indices[next++]];
    });
  }
}

std::string program_identity(const KeyInputs& key_inputs) {
  std::string text;
  for (const Fact& fact : key_inputs.facts) {
    if (fact.about == Fact::About::step) text += fact.name;
    if (fact.about == Fact::About::source) text += fact.value;
  }
  return key_inputs.has(Fact::About::source) ? digest(text) : "";
}

std::string lasting_identity(const std::string& application, const std::string& label) {
  return label.empty() ? "" : digest(fmt::format("the program {} of {}", lasting_part_of(label), application));
}

std::set<std::string> identities_in(const Plan& plan) {
  std::set<std::string> identities;
  for (const PlanStep& step : plan.steps) {
    if (!is_key(step.identity) || !identities.insert(step.identity).second) continue;
    identities.insert(lasting_identity(plan.owner.application, step.recipe.label()));
  }
  identities.erase("");
  return identities;
}

CacheKey plan_name(const Owner& owner, Strings keys) {
  std::ranges::sort(keys);
  return digest(join(keys, "") + owner.application + '\0' + owner.program);
}

void write_plan(const CacheFolder& cache, const CacheKey& name, const Plan& plan) {
  cache.write(Part::plans, name, seal(plan));
  for (const std::string& identity : identities_in(plan)) {
    Lead lead = lead_for(cache, identity);
    std::erase(lead.plans, name);
    lead.plans.insert(lead.plans.begin(), name);
    lead.plans.resize(std::min(lead.plans.size(), most_leads));
    cache.write(Part::leads, identity, seal(lead));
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
