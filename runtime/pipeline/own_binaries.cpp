#include "runtime/pipeline/own_binaries.h"

#include "runtime/cache/store/traces.h"
#include "runtime/pipeline/run.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

BuildResult build_unchanged(Runtime& runtime, cl_context context, const Device& device, const Recipe& changed) {
  BuildRequest::Fields fields;
  fields.recipe = changed.unchanged ? *changed.unchanged : changed;
  for (Recipe& input : fields.recipe.inputs) {
    if (input.unchanged) input = build_unchanged(runtime, context, device, input).recipe;
  }
  fields.context = context;
  fields.devices = {device};
  fields.purpose = RecordedStep{.needs_full_binary = true};
  fields.rewrites.notes = {"the application asked for a binary, which it gets without the edit and without debug"};
  BuildResult result = run(runtime, BuildRequest(std::move(fields)));
  if (!result.succeeded) fail("{}", describe_code(result.code));
  return result;
}

std::string binary_of_unchanged(Runtime& runtime, cl_context context, const Device& device, const Recipe& changed) {
  try {
    const BuildResult result = build_unchanged(runtime, context, device, changed);
    remember_origin(runtime, result.records.at(0)->binary, result.key);
    return result.records.at(0)->binary;
  } catch (const std::exception& trouble) {
    warn(fmt::format(
        "the application gets no binary of {}, since it would keep the change, and its own source does not build: {}",
        changed.label(), trouble.what()));
    return {};
  }
}

}  // namespace

void remember_origin(Runtime& runtime, std::string_view binary, const CacheKey& key) {
  if (binary.empty() || key.empty() || !runtime.cache.stores()) return;
  const CacheFolder& cache = runtime.cache.folder();
  const CacheKey recipe = name_of_use(key, runtime.owner);
  if (!exists(cache.path(Part::recipes, recipe))) return;
  const std::string name = digest(binary);
  // Several sources can give one binary, and the application has most likely kept that of the latest.
  const auto known = read_record<BinaryOrigin>(cache.path(Part::origins, name));
  if (!known || known->recipe != recipe) cache.try_write(Part::origins, name, seal(BinaryOrigin{recipe}));
}

std::shared_ptr<LazyBinary> unchanged_binary(Runtime& runtime, cl_context context, const Device& device, size_t index,
                                             const std::shared_ptr<const Recipe>& changed) {
  return std::make_shared<LazyBinary>([&runtime, context, device, index, changed] {
    const Recipe& asked = *changed->unchanged;
    const bool came_as_binary = asked.language == Language::binary && index < asked.sources.size();
    return came_as_binary ? asked.sources[index] : binary_of_unchanged(runtime, context, device, *changed);
  });
}

}  // namespace clkiln
