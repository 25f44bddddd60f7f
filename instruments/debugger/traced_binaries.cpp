#include "instruments/debugger/traced_binaries.h"

#include "runtime/cache/store/traces.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

Recipe recipe_that_made(const CacheFolder& cache, const std::string& binary) {
  const auto origin = read_record<BinaryOrigin>(cache.path(Part::origins, digest(binary)));
  auto stored = origin && is_key(origin->recipe) ? read_record<StoredRecipe>(cache.path(Part::recipes, origin->recipe))
                                                 : std::nullopt;
  if (!stored) fail("clkiln has not seen its source");
  return std::move(stored->recipe);
}

}  // namespace

Recipe source_of_binaries(Runtime& runtime, const Recipe& loaded) {
  if (!runtime.cache.usable()) fail("there is no cache to find its source in");
  const CacheFolder& cache = runtime.cache.folder();
  Recipe made = recipe_that_made(cache, loaded.sources[0]);
  for (size_t i = 1; i < loaded.sources.size(); ++i) {
    if (recipe_that_made(cache, loaded.sources[i]).digest != made.digest) fail("its devices had different builds");
  }
  const Recipe& unit = made.step == Step::link && made.inputs.size() == 1 ? made.inputs[0] : made;
  if (!made.makes_executable() || unit.step == Step::link || unit.step == Step::load || !unit.headers.empty())
    fail("it was not built from one source");
  for (const FoundHeader& header : unit.files) {
    if (!exists(path_from(loaded.folder, header.path))) fail("its header {} is gone", header.path);
  }
  Recipe source = loaded;
  source.language = unit.language;
  source.sources = unit.sources;
  source.constants = unit.constants;
  source.null_options = unit.null_options;
  source.options = joined_options(made.input_options(), made.options);
  return source;
}

}  // namespace clkiln
