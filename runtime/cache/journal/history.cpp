#include "runtime/cache/journal/history.h"

#include <algorithm>
#include <map>

#include "runtime/cache/key/blinding.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

struct Bucket {
  static constexpr std::string_view kind = "HIST";
  std::vector<PastBuild> builds;
  CLKILN_FIELDS(builds)

  void add(const PastBuild& build) {
    std::erase_if(builds, [&](const PastBuild& old) { return old.packed_key_inputs == build.packed_key_inputs; });
    builds.push_back(build);
    size_t bytes = 0;
    auto oldest = builds.end() - 1;
    while (oldest != builds.begin() && builds.end() - oldest < 32) {
      bytes += oldest->packed_key_inputs.size();
      if (bytes >= 128 << 10) break;
      --oldest;
    }
    builds.erase(builds.begin(), oldest);
  }
};

std::string bucket_of(const PastBuild& build) { return digest(build.name).substr(0, 3); }

Bucket read_bucket(const CacheFolder& cache, const std::string& name) {
  return read_record<Bucket>(cache.path(Part::history, name)).value_or(Bucket{});
}

}  // namespace

PastBuild PastBuild::of(const Event& event, const KeyInputs& key_inputs) {
  const std::string program = event.label.empty() ? event.application : lasting_part_of(event.label);
  return {.name = fmt::format("{} {}", name_of(event.step), program),
          .packed_key_inputs = pack(key_inputs),
          .application = event.application,
          .run = event.run,
          .label = event.label};
}

PastBuild PastBuild::of(const Entry& entry, const std::string& application) {
  const Event event{.application = application, .label = entry.label, .step = entry.step, .run = entry.made_in};
  PastBuild build = of(event, entry.withheld.empty() ? entry.key_inputs : entry.blinded_inputs);
  build.key = entry.key;
  return build;
}

std::vector<PastBuild> past_builds(const CacheFolder& cache, const PastBuild& build) {
  std::vector<PastBuild> builds = read_bucket(cache, bucket_of(build)).builds;
  std::erase_if(builds, [&](const PastBuild& other) { return other.name != build.name; });
  return builds;
}

void remember_builds(const CacheFolder& cache, const std::vector<PastBuild>& builds) {
  std::map<std::string, std::vector<const PastBuild*>> by_bucket;
  for (const PastBuild& build : builds) by_bucket[bucket_of(build)].push_back(&build);
  for (const auto& [name, added] : by_bucket) {
    Bucket bucket = read_bucket(cache, name);
    for (const PastBuild* build : added) bucket.add(*build);
    cache.try_write(Part::history, name, seal(bucket));
  }
}

void forget_builds(const CacheFolder& cache, const std::string& applications) {
  for (const std::string& name : list_folder(cache.path(Part::history))) {
    Bucket bucket = read_bucket(cache, name);
    const auto is_theirs = [&](const PastBuild& build) { return is_chosen(applications, build.application); };
    if (std::erase_if(bucket.builds, is_theirs) > 0) cache.write(Part::history, name, seal(bucket));
  }
}

std::vector<EarlierBuild> earlier_states(const std::vector<PastBuild>& past, const Event& event,
                                         const KeyInputs& key_inputs) {
  using About = Fact::About;
  std::vector<EarlierBuild> earlier;
  for (const PastBuild& build : past) {
    KeyInputs before = unblinded(unpack<KeyInputs>(build.packed_key_inputs), key_inputs);
    const auto same = [&](About about) { return before.digest(about) == key_inputs.digest(about); };
    const bool same_application = build.application.empty() || build.application == event.application;
    // Many programs share a name. Nobody edits one in the middle of a run, and another application has its own options.
    const bool may_be_edited = same_application && !event.label.empty() && !are_of_one_run(build.run, event.run);
    const bool is_same_program = same(About::source) && same(About::input);
    if (is_same_program ? same_application || same(About::option) : may_be_edited)
      earlier.push_back({build.key.empty() ? before.digest() : build.key, std::move(before), build.label});
  }
  return earlier;
}

CacheKey remote_name_by_source(const KeyInputs& key_inputs) {
  using About = Fact::About;
  return digest("latest of the source " + key_inputs.digest(About::step) + key_inputs.digest(About::source) +
                key_inputs.digest(About::input));
}

CacheKey remote_name_by_label(const PastBuild& build) {
  return digest(fmt::format("latest of the name {} in {}", build.name, build.application));
}

}  // namespace clkiln
