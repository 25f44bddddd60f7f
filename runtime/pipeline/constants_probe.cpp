#include "runtime/pipeline/constants_probe.h"

#include "runtime/drivers/asking.h"
#include "runtime/model/sample_il.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

struct ConstantsResult {
  static constexpr std::string_view kind = "CONS";
  bool kept = false;
  CLKILN_FIELDS(kept)
};

}  // namespace

bool binaries_keep_constants(Runtime& runtime, cl_context context, const Device& device) {
  if (!runtime.cache.stores()) return true;  // nothing will be stored either way
  const CacheKey key = digest("constants" + device.driver->build + device.identity);
  if (const auto known = read_record<ConstantsResult>(runtime.cache.folder().path(Part::probes, key)))
    return known->kept;
  const auto binary_with = [&](uint32_t value) {
    const Recipe recipe{.language = Language::il, .sources = {sample_il()}, .constants = {{1, bytes_of(value)}}};
    const BuildResult built =
        runtime.back_ends.driver().compile(BuildRequest({recipe, context, {device}, {device.id}}));
    if (!built.succeeded) fail("the sample does not build");
    return binaries_of(runtime.cl, built.made.get(), {device.id}).at(0);
  };
  ConstantsResult result;
  try {
    // Binaries that differ anyway show nothing.
    const std::string first = binary_with(33);
    result.kept = first == binary_with(33) && first != binary_with(34);
  } catch (const Error&) {
    result.kept = false;  // the sample does not build, so nothing is shown
  }
  runtime.cache.folder().try_write(Part::probes, key, seal(result));
  return result.kept;
}

}  // namespace clkiln
