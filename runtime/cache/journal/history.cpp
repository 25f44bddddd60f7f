#include "runtime/cache/journal/history.h"

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

struct Bucket {
  static constexpr std::string_view kind = "HIST";
  struct Build {
    std::string name;
    std::string key_inputs;  ///< packed
    std::string application;
    std::string run;
    CLKILN_FIELDS(name, key_inputs, application, run)
  };
  std::vector<Build> builds;
  CLKILN_FIELDS(builds)
};

std::string bucket_of(const std::string& name) { return digest(name).substr(0, 3); }

std::string program_name(const Event& event) {
  return fmt::format("{} {}", name_of(event.step), event.label.empty() ? event.application : event.label);
}

}  // namespace

std::vector<KeyInputs> earlier_builds(const CacheFolder& cache, const Event& event, const KeyInputs& key_inputs) {
  using About = Fact::About;
  const std::string name = program_name(event);
  std::vector<KeyInputs> earlier;
  const Bucket bucket = read_record<Bucket>(cache.path(Part::history, bucket_of(name))).value_or(Bucket{});
  for (const Bucket::Build& build : bucket.builds) {
    if (build.name != name) continue;
    auto before = unpack<KeyInputs>(build.key_inputs);
    const auto same = [&](About about) { return before.digest(about) == key_inputs.digest(about); };
    const bool same_application = build.application.empty() || build.application == event.application;
    // Many programs share a name. Nobody edits one in the middle of a run, and another application has its own options.
    const bool may_be_edited =
        same_application && !event.label.empty() && (build.run.empty() || build.run != event.run);
    if (same(About::source) && same(About::input) ? same_application || same(About::option) : may_be_edited)
      earlier.push_back(std::move(before));
  }
  return earlier;
}

void remember_build(const CacheFolder& cache, const Event& event, const KeyInputs& key_inputs) {
  const std::string name = program_name(event);
  const std::string path = cache.path(Part::history, bucket_of(name));
  auto builds = read_record<Bucket>(path).value_or(Bucket{}).builds;
  const std::string packed = pack(key_inputs);
  std::erase_if(builds, [&](const Bucket::Build& build) { return build.key_inputs == packed; });
  builds.push_back({name, packed, event.application, event.run});
  size_t bytes = 0;
  auto oldest = builds.end() - 1;
  while (oldest != builds.begin() && builds.end() - oldest < 32) {
    bytes += oldest->key_inputs.size();
    if (bytes >= 128 << 10) break;
    --oldest;
  }
  cache.try_write(Part::history, bucket_of(name), seal(Bucket{{oldest, builds.end()}}));
}

}  // namespace clkiln
