#include "runtime/pipeline/keyed_request.h"

#include <algorithm>

#include "runtime/cache/key/explanation.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/pipeline/late_code.h"

namespace clkiln {
namespace {

/// What keeps `request` from the cache, whatever it holds.
std::optional<Explanation> obstacle_to(Runtime& runtime, const BuildRequest& request, const Policy& policy) {
  const Settings& settings = runtime.settings;
  const Driver& driver = request.driver();
  if (policy.mode == Mode::off) return {{Cause::cache_is_off, "mode is off"}};
  if (!driver.known && driver.row->untried && !settings.unknown_drivers)
    return {{Cause::untried_driver, fmt::format("{} is off until `clkiln doctor` has passed on it", driver.row->name)}};
  if (!driver.known && !settings.unknown_drivers)
    return {{Cause::unknown_driver, name_of(driver.library) + " is not a known driver (see unknown_drivers)"}};
  if (settings.readonly_dirs.empty() && settings.remote.url.empty() && !runtime.cache.usable())
    return {{Cause::no_folder, "there is no cache to look in"}};
  if (const std::string* name = runtime.unknown_function)
    return {{Cause::unknown_function, fmt::format("the application asked for {}, which clkiln does not know", *name)}};
  if (driver.adapts_to_this_application)
    return {{Cause::not_cacheable, "the driver changes its builds for an application of this name"}};
  if (!request->recipe.layers_below.empty() && !driver_has_texts_as_given(request))
    return {{Cause::other_layer, "a layer below clkiln changes the source"}};
  if (!request.call().obstacle.empty()) return {{Cause::not_cacheable, request.call().obstacle}};
  return std::nullopt;
}

bool link_needs_real_compile(const BuildRequest& request) {
  const DriverRow& row = request.row();
  return request->recipe.step == Step::compile && request.is<ApplicationStep>() &&
         (row.hazards.loaded_objects_lose_argument_info ||
          (row.hazards.loaded_objects_lose_non_uniform && allows_non_uniform(request->recipe.options)));
}

/// Where the devices of a program depend on each other, no twin can keep one's code through a rebuild for another.
bool may_need_exact_repeat(const BuildRequest& request) {
  const bool has_several_devices = request->devices.size() > 1 || request->recipe.some_devices;
  return link_needs_real_compile(request) || (has_several_devices && request.row().rebuilds.first_device_speaks);
}

/// A copy is reached through other include folders. That does not work for a header in the working folder or with a
/// whole path, nor where the key holds a path.
bool can_compile_from_copies(const KeyInputs& inputs) {
  const auto holds_a_path = [](const Fact& fact) {
    const bool is_whole_folder =
        fact.about == Fact::About::option && fact.value.starts_with("-I") && fact.value == fact.shown;
    return fact.about == Fact::About::path || is_whole_folder;
  };
  const bool paths_count = std::ranges::any_of(inputs.facts, holds_a_path);
  return std::ranges::none_of(inputs.headers, [&](const FoundHeader& header) {
    return !header.is_installed() && (paths_count || header.is_found_without_options());
  });
}

/// Nothing on a bypass.
std::optional<KeyInputs> key_inputs_of(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  const BuildRequest& request = keyed.request;
  std::optional<Explanation> bypass = obstacle_to(runtime, request, keyed.policy);
  try {
    cl_device_id device = request->devices[0].id;
    const bool settings_count = device == nullptr || runtime.identities.settings_still_count(device);
    if (!bypass && !settings_count)
      bypass = {Cause::environment_changed, "the driver's settings changed between two builds of this process"};
    if (!bypass) {
      KeyInputs inputs = describe(request->recipe, request.driver());
      // Such a layer may or may not put a space between no options and its own, and ours would hide which it does.
      if (!request->recipe.layers_below.empty() && request->recipe.options.empty() &&
          !inputs.missed_by_own_cache.empty())
        fail("it has headers and no options, so a layer below would show the option that clkiln adds");
      if (!may_need_exact_repeat(request) || can_compile_from_copies(inputs)) return inputs;
      bypass = {Cause::not_cacheable, "it may have to be compiled again, and no copy can stand in for its headers"};
    }
  } catch (const Error& error) {
    const bool is_binary = request->recipe.language == Language::binary;
    bypass = {is_binary ? Cause::own_binary : Cause::not_cacheable, error.what()};
  }
  explain_bypass(bypass->cause, bypass->reason, event);
  return std::nullopt;
}

Sharing sharing_of(const Settings& settings, const Policy& policy, const BuildRequest& request) {
  const Sharing asked = request.is<RecordedStep>() ? request.as<RecordedStep>()->sharing : Sharing::allowed;
  return settings.keeps_builds_here() || !policy.uses_remote ? Sharing::refused : asked;
}

void add_keys_and_shelves(Runtime& runtime, KeyedRequest& keyed, const Event& event) {
  const BuildRequest& request = keyed.request;
  Shelf::Terms terms{.roots = runtime.settings.readonly_dirs,
                     .lends = keyed.policy.mode != Mode::refresh,
                     .stores = keyed.stores,
                     .runtime = request.is<ApplicationStep>() ? &runtime : nullptr};
  terms.roots.insert(terms.roots.begin(), runtime.settings.cache_dir);
  for (const Device& device : request->devices) {
    const CacheKey key = keyed.inputs->on(device).digest();
    const size_t first = keyed.index_of(key);
    terms.event = {{}, event.application, event.label, device.name, event.step, Outcome::background};
    terms.event.run = event.run;
    keyed.shelves.push_back(first < keyed.keys.size() ? keyed.shelves[first] : std::make_shared<Shelf>(terms));
    keyed.keys.push_back(key);
  }
}

}  // namespace

bool KeyedRequest::can_stand_in() const {
  // Where old kernels stay, listing them takes the real program, and by that time the headers may have changed.
  return inputs && (request->recipe.files.empty() || !request.row().rebuilds.keeps_old_kernels);
}

size_t KeyedRequest::index_of(const CacheKey& key) const { return std::ranges::find(keys, key) - keys.begin(); }

CacheKey KeyedRequest::normal_key(size_t index) const {
  try {
    if (!normal_inputs) normal_inputs = normal_form(inputs.value(), request->recipe);
  } catch (const NoNormalForm& reason) {
    normal_inputs.emplace();
    why_no_normal_form = reason.what();
  }
  return normal_inputs->facts.empty() ? "" : normal_inputs->on(request->devices[index]).digest();
}

Owner owner_of(const Runtime& runtime, const BuildRequest& request) {
  Owner owner;
  if (const auto* recorded = request.as<RecordedStep>()) owner = recorded->owner;
  if (const auto* guess = request.as<GuessedStep>()) owner.application = guess->application;
  return owner.application.empty() ? runtime.owner : owner;
}

KeyedRequest with_keys(Runtime& runtime, const BuildRequest& request, Event& event) {
  KeyedRequest keyed{.request = request, .owner = owner_of(runtime, request)};
  keyed.policy = policy_for(runtime.settings, rule_subject(keyed.owner, names_of(request->devices), request->recipe));
  keyed.stores = keyed.policy.stores() && runtime.cache.stores();
  keyed.sharing = sharing_of(runtime.settings, keyed.policy, request);
  if (runtime.unknown_function != nullptr && request.is<ApplicationStep>())
    keyed.request = request.with([](auto& fields) { std::get<ApplicationStep>(fields.purpose).in_place = true; });
  if (runtime.back_ends.choice_shapes_key(request)) {
    keyed.back_end = runtime.back_ends.choose_back_end(keyed.request);
    keyed.request = keyed.back_end->fitted(keyed.request);
  }
  keyed.inputs = key_inputs_of(runtime, keyed, event);
  keyed.request = keyed.request.with([&](BuildRequest::Fields& fields) {
    Recipe& recipe = fields.recipe;
    recipe.digest = keyed.inputs ? keyed.inputs->digest() : "";
    recipe.normal_key.clear();
    if (!keyed.inputs) return;
    recipe.files = std::move(keyed.inputs->headers);
    if (!keyed.inputs->missed_by_own_cache.empty())
      recipe.hidden_macro = keyed.inputs->missed_by_own_cache + recipe.hidden_macro.substr(0, 64);
  });
  if (keyed.inputs) add_keys_and_shelves(runtime, keyed, event);
  if (keyed.inputs) event.key = keyed.keys[0];
  keyed.late_code = late_code_for(runtime, keyed, event);
  return keyed;
}

void explain_bypass(Cause cause, const std::string& reason, Event& event) {
  event.outcome = Outcome::bypass;
  event.set_cause(cause);
  event.add_reason(reason);
}

}  // namespace clkiln
