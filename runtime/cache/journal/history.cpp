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
    CLKILN_FIELDS(name, key_inputs)
  };
  std::vector<Build> builds;
  CLKILN_FIELDS(builds)
};

std::string bucket_of(const std::string& name) { return digest(name).substr(0, 3); }

}  // namespace

std::vector<KeyInputs> earlier_builds(const CacheFolder& cache, const std::string& name) {
  std::vector<KeyInputs> earlier;
  const Bucket bucket = read_record<Bucket>(cache.path(Part::history, bucket_of(name))).value_or(Bucket{});
  for (const Bucket::Build& build : bucket.builds) {
    if (build.name == name) earlier.push_back(unpack<KeyInputs>(build.key_inputs));
  }
  return earlier;
}

void remember_build(const CacheFolder& cache, const std::string& name, const KeyInputs& key_inputs) {
  const std::string path = cache.path(Part::history, bucket_of(name));
  auto builds = read_record<Bucket>(path).value_or(Bucket{}).builds;
  const std::string packed = pack(key_inputs);
  std::erase_if(builds, [&](const Bucket::Build& build) { return build.key_inputs == packed; });
  builds.push_back({name, packed});
  size_t bytes = 0;
  auto oldest = builds.end() - 1;
  while (oldest != builds.begin() && builds.end() - oldest < 32 && (bytes += oldest->key_inputs.size()) < 128 << 10)
    --oldest;
  cache.try_write(Part::history, bucket_of(name), seal(Bucket{{oldest, builds.end()}}));
}

}  // namespace clkiln
