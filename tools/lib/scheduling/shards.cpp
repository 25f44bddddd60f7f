#include "tools/lib/scheduling/shards.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "runtime/cache/store/store.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "tools/lib/scheduling/warming.h"

namespace clkiln {
namespace {

constexpr size_t most_shards = 1'000'000;

std::optional<size_t> whole_number(std::string_view text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number <= UINT32_MAX ? std::optional(number) : std::nullopt;
}

class JobVariables {
 public:
  explicit JobVariables(const Strings& variables) : variables_(variables) {}
  bool has(const char* name) const { return !value_in(variables_, name).empty(); }
  size_t number(const char* name) const {
    const std::optional<size_t> number = whole_number(value_in(variables_, name));
    if (!number) fail("{} is no number", name);
    return *number;
  }

  Shard place_in_array() const {
    if (!has("SLURM_ARRAY_TASK_ID")) return {};
    const size_t first = number("SLURM_ARRAY_TASK_MIN");
    const size_t step = has("SLURM_ARRAY_TASK_STEP") ? std::max<size_t>(number("SLURM_ARRAY_TASK_STEP"), 1) : 1;
    const Shard place{(number("SLURM_ARRAY_TASK_ID") - first) / step, number("SLURM_ARRAY_TASK_COUNT")};
    if (has("SLURM_ARRAY_TASK_MAX") && number("SLURM_ARRAY_TASK_MAX") != first + (place.count - 1) * step)
      fail("the array has gaps, so no task can tell its place; give I/N");
    return place;
  }

  Shard place_in_step() const {
    // A batch script runs once, but inherits the SLURM_STEP_ variables of a step that has submitted it. Of the
    // variables that srun gives its tasks, Slurm takes only SLURM_UMASK away from a batch script and from salloc's
    // shell.
    const bool is_task_of_srun = has("SLURM_STEP_NUM_TASKS") && has("SLURM_UMASK");
    if (!is_task_of_srun) return {};
    return {number("SLURM_PROCID"), number("SLURM_STEP_NUM_TASKS")};
  }

  Shard shard() const {
    if (has("SLURM_JOB_ID") || has("SLURM_ARRAY_TASK_ID") || has("SLURM_PROCID")) {
      const Shard array = place_in_array();
      const Shard step = place_in_step();
      return {array.index * step.count + step.index, array.count * step.count};
    }
    if (!has("CI_NODE_TOTAL")) fail("this is no job of Slurm's or GitLab's; give I/N");
    return {has("CI_NODE_INDEX") ? number("CI_NODE_INDEX") - 1 : 0, number("CI_NODE_TOTAL")};
  }

 private:
  const Strings& variables_;
};

Shard given_shard(std::string_view text) {
  const size_t slash = text.find('/');
  const auto index = whole_number(text.substr(0, slash));
  const auto count = slash == std::string_view::npos ? std::nullopt : whole_number(text.substr(slash + 1));
  if (!index || !count) fail("it must be I/N, such as 0/4, or auto");
  return {*index, *count};
}

void add_digests_of_inputs(const Recipe& recipe, Strings& digests) {
  for (const Recipe& input : recipe.inputs) {
    if (!input.digest.empty()) digests.push_back(input.digest);
    add_digests_of_inputs(input, digests);
  }
}

}  // namespace

Shard parse_shard(const std::string& text, const Strings& variables) {
  const Shard shard = text == "auto" ? JobVariables(variables).shard() : given_shard(text);
  if (shard.count == 0 || shard.count > most_shards) fail("there must be from 1 to {} shards", most_shards);
  if (shard.index >= shard.count) fail("of {} shards, the first is 0 and the last is {}", shard.count, shard.count - 1);
  return shard;
}

uint64_t Sharding::group_of(uint64_t name) const {
  for (auto tie = ties_.find(name); tie != ties_.end(); tie = ties_.find(name)) name = tie->second;
  return name;
}

void Sharding::tie_together(uint64_t name, uint64_t other) {
  const auto [lower, higher] = std::minmax({group_of(name), group_of(other)});
  if (lower != higher) ties_[higher] = lower;
}

void Sharding::add(const CacheKey& key, const StoredRecipe& stored) {
  const uint64_t name = checksum(name_of_recipe(stored));
  items_.push_back({checksum(key), name, expected_time(stored), stored.build_time > 0s});
  // A link needs its inputs, which two machines would otherwise both compile.
  Strings digests;
  if (!stored.recipe.makes_executable() && !stored.recipe.digest.empty()) digests.push_back(stored.recipe.digest);
  add_digests_of_inputs(stored.recipe, digests);
  for (const std::string& one : digests) tie_together(name, checksum(one));
}

void Sharding::add_time(const CacheKey& key, Duration time) {
  Duration& known = times_[checksum(key)];
  known = std::clamp<Duration>(time, known, 24h);
}

bool Sharding::Share::holds(const CacheKey& key) const { return std::ranges::binary_search(keys, checksum(key)); }

Sharding::Share Sharding::share_of(const Shard& shard) const {
  std::map<uint64_t, Duration> recipes;
  for (const Item& item : items_) {
    const auto other = item.has_recorded_time ? times_.end() : times_.find(item.key);
    recipes[item.name] =
        std::max(recipes[item.name], other != times_.end() && other->second > 0s ? other->second : item.time);
  }
  std::map<uint64_t, Duration> groups;
  for (const auto& [name, time] : recipes) groups[group_of(name)] += time;
  std::vector<std::pair<Duration, uint64_t>> longest_first;
  for (const auto& [group, time] : groups) longest_first.emplace_back(time, group);
  std::ranges::sort(longest_first, std::greater());

  // Each goes to the shard that has the least so far.
  std::set<std::pair<Duration, size_t>> loads;
  for (size_t index = 0; index < std::min(shard.count, groups.size()); ++index) loads.emplace(0s, index);
  Share share;
  std::set<uint64_t> ours;
  for (const auto& [time, group] : longest_first) {
    const auto [load, index] = loads.extract(loads.begin()).value();
    loads.emplace(load + time, index);
    share.time_of_all += time;
    if (index != shard.index) continue;
    share.time += time;
    ours.insert(group);
  }
  for (const Item& item : items_) {
    if (ours.contains(group_of(item.name))) share.keys.push_back(item.key);
  }
  std::ranges::sort(share.keys);
  return share;
}

}  // namespace clkiln
