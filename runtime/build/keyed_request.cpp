#include "runtime/build/keyed_request.h"

#include "runtime/cache/key/explanation.h"
#include "runtime/compiler_interface/what_arrived.h"

namespace clkiln {
namespace {

/// What keeps `request` from the cache, whatever it holds.
std::optional<Explanation> obstacle_to(Runtime& runtime, const BuildRequest& request) {
  const Settings& settings = runtime.settings;
  const Driver& driver = request.driver();
  if (settings.mode == Mode::off) return {{"the cache is off", "mode is off"}};
  if (!driver.known && driver.row->untried && !settings.unknown_drivers)
    return {{"an untried driver", fmt::format("{} is off until `clkiln doctor` has passed on it", driver.row->name)}};
  if (!driver.known && !settings.unknown_drivers)
    return {{"an unknown driver", name_of(driver.library) + " is not a known driver (see unknown_drivers)"}};
  if (settings.readonly_dirs.empty() && settings.remote.empty() && !runtime.cache.usable())
    return {{"no cache folder", runtime.cache.folder().distrust()}};
  if (const std::string* name = runtime.unknown_function)
    return {{"an unknown function", fmt::format("the application asked for {}, which clkiln does not know", *name)}};
  if (driver.adapts_to_this_application)
    return {{"it cannot be cached", "the driver changes its builds for an application of this name"}};
  if (!request->recipe.layers_below.empty() && !driver_has_texts_as_given(request))
    return {{"another layer", "a layer below clkiln changes the source"}};
  if (!request->obstacle.empty()) return {{"it cannot be cached", request->obstacle}};
  return std::nullopt;
}

/// Nothing on a bypass.
std::optional<KeyInputs> key_inputs_of(Runtime& runtime, const BuildRequest& request, Event& event) {
  std::optional<Explanation> bypass = obstacle_to(runtime, request);
  try {
    cl_device_id device = request->devices[0].id;
    const bool settings_count = device == nullptr || runtime.identities.settings_still_count(device);
    if (!bypass && !settings_count)
      bypass = {"the environment changed", "the driver's settings changed between two builds of this process"};
    if (!bypass) return describe(request->recipe, request.driver());
  } catch (const Error& error) {
    const bool is_binary = request->recipe.language == Language::binary;
    bypass = {is_binary ? "the application's own binary" : "it cannot be cached", error.what()};
  }
  explain_bypass(bypass->cause, bypass->reason, event);
  return std::nullopt;
}

}  // namespace

bool KeyedRequest::can_stand_in() const {
  // Where old kernels stay, listing them takes the real program, and by that time the headers may have changed.
  return inputs && (request->recipe.files.empty() || !request.row().keeps_old_kernels);
}

KeyedRequest with_keys(Runtime& runtime, const BuildRequest& request, Event& event) {
  KeyedRequest keyed{request};
  if (runtime.unknown_function != nullptr) keyed.request = request.with([](auto& fields) { fields.in_place = true; });
  if (runtime.back_ends.choice_shapes_key(request)) {
    keyed.back_end = runtime.back_ends.choose_back_end(keyed.request);
    keyed.request = keyed.back_end->fitted(keyed.request);
  }
  keyed.inputs = key_inputs_of(runtime, keyed.request, event);
  keyed.request = keyed.request.with([&](BuildRequest::Fields& fields) {
    Recipe& recipe = fields.recipe;
    recipe.digest = keyed.inputs ? keyed.inputs->digest() : "";
    if (!keyed.inputs) return;
    recipe.files = std::move(keyed.inputs->headers);
    if (request.row().stale_own_cache && keyed.inputs->has(Fact::About::header))
      recipe.salt = keyed.inputs->digest(Fact::About::header) + recipe.salt.substr(0, 64);
  });
  if (!keyed.inputs) return keyed;
  for (const Device& device : request->devices) keyed.keys.push_back(keyed.inputs->on(device).digest());
  event.key = keyed.keys[0];
  return keyed;
}

void explain_bypass(const std::string& cause, const std::string& reason, Event& event) {
  event.outcome = Outcome::bypass;
  event.cause = cause;
  event.add_reason(reason);
}

}  // namespace clkiln
