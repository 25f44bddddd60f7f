#include "runtime/cache/history.h"

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

struct Bucket {
  static constexpr std::string_view kind = "HIST";
  struct Build {
    std::string name;
    std::string manifest;  ///< packed
    CLKILN_FIELDS(name, manifest)
  };
  std::vector<Build> builds;
  CLKILN_FIELDS(builds)
};

std::string bucket_path(const CacheFolder& cache, const std::string& name) {
  return cache.path("history", digest(name).substr(0, 3));
}

}  // namespace

std::vector<Manifest> earlier_builds(const CacheFolder& cache, const std::string& name) {
  std::vector<Manifest> manifests;
  const Bucket bucket = read_record<Bucket>(bucket_path(cache, name)).value_or(Bucket{});
  for (const Bucket::Build& build : bucket.builds) {
    if (build.name == name) manifests.push_back(unpack<Manifest>(build.manifest));
  }
  return manifests;
}

void remember_build(const CacheFolder& cache, const std::string& name, const Manifest& manifest) {
  const std::string path = bucket_path(cache, name);
  auto builds = read_record<Bucket>(path).value_or(Bucket{}).builds;
  const std::string packed = pack(manifest);
  std::erase_if(builds, [&](const Bucket::Build& build) { return build.manifest == packed; });
  builds.push_back({name, packed});
  size_t bytes = 0;
  auto oldest = builds.end() - 1;
  while (oldest != builds.begin() && builds.end() - oldest < 32 && (bytes += oldest->manifest.size()) < 128 << 10)
    --oldest;
  cache.try_write(path, seal(Bucket{{oldest, builds.end()}}));
}

}  // namespace clkiln
