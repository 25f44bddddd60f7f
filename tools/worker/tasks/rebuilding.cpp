// Compiles one entry again, and compares the two.
#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/drivers/pocl/lean_binary.h"
#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/shelf.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

using Parts = std::map<std::string, std::string>;

void set_hidden_macro(Recipe& recipe, const std::string& name) {
  if (recipe.language == Language::opencl_c && recipe.step != Step::link) recipe.hidden_macro = name;
  for (Recipe& input : recipe.inputs) set_hidden_macro(input, name);
}

/// A new macro keeps the driver's own cache out of it.
Parts parts_of_new_build(Runtime& runtime, Recipe recipe, const Strings& launches, const Device& device,
                         cl_context context) {
  set_hidden_macro(recipe, digest(host_name() + temporary_name()));
  const BuildResult built = replay(runtime, BuildRequest({std::move(recipe), context, {device}}), true);
  if (!built.why_inexact.empty()) throw Bypass(built.why_inexact);
  if (!built.succeeded) return {{"the build's success", "no"}};
  const std::string binary = binaries_of(runtime.cl, built.made.get(), {device.id}).at(0);
  const pocl::LeanProgram program{runtime.cl, context, device.id, binary, built.recipe.options_pointer()};
  const DriverFiles code = launches.empty() ? DriverFiles() : pocl::compile_launches(program, launches);
  Parts parts = comparable_parts(with_pieces(binary, code));
  if (parts.empty()) throw Bypass("its binary holds no machine code");
  if (log_may_show_positions(built.recipe, without_hidden_macro(built.logs.at(0)))) parts["a diagnostic"] = "yes";
  return parts;
}

/// With all pieces that its uses have needed, and those that an application would get in it.
std::string full_binary_of(Runtime& runtime, const Entry& entry, const Recipe& recipe, const Device& device,
                           cl_context context) {
  std::string binary = with_all_pieces({runtime.settings.cache_dir}, entry).binary;
  if (!recipe.makes_executable() || !is_lean(binary)) return binary;
  Shelf shelf({{runtime.settings.cache_dir}});
  shelf.open(entry);
  const pocl::LeanProgram program{runtime.cl, context, device.id, entry.binary, recipe.options_pointer()};
  return pocl::full_binary(binary, shelf, "",
                           [&](const Strings& launches) { return pocl::compile_launches(program, launches); });
}

/// Those with a shape of their own, that these parts of a binary are for.
Strings launches_in(const Parts& parts) {
  Strings launches;
  for (const auto& part : parts) {
    const Strings words = split(part.first, " ");
    const std::string launch = words.size() > 1 ? launch_of_piece(words[1]) : "";
    if (!launch.empty() && launch != any_launch && std::ranges::count(launches, launch) == 0)
      launches.push_back(launch);
  }
  return launches;
}

/// Empty if `recipe` makes the code of `entry`. Throws Bypass if that cannot be told.
std::string difference_from(Runtime& runtime, const Record& entry, const Recipe& recipe, const Device& device,
                            cl_context context) {
  const Parts ours = comparable_parts(full_binary_of(runtime, *entry, recipe, device, context));
  const Strings launches = launches_in(ours);
  // Compilers put temporary names into some parts, so only those count on which two new builds agree.
  const Parts first = parts_of_new_build(runtime, recipe, launches, device, context);
  const Parts second = parts_of_new_build(runtime, recipe, launches, device, context);
  if (first.contains("the build's success")) return "it does not build";
  if (first.contains("a diagnostic") && !entry->normal_key.empty()) return "its log differs";
  size_t compared = 0;
  for (const auto& [name, bytes] : first) {
    if (!second.contains(name) || second.at(name) != bytes || !ours.contains(name)) continue;
    if (ours.at(name) != bytes) return name + " differs";
    ++compared;
  }
  if (std::ranges::none_of(first, [&](const auto& part) { return ours.contains(part.first); }))
    return "it holds other kernels";
  if (compared == 0) throw Bypass("the driver makes other bytes each time");
  return {};
}

/// Of the builds that the entry serves, each once.
std::map<CacheKey, Recipe> recipes_of_uses(const CacheFolder& cache, const CacheKey& entry) {
  Strings names = names_of_uses(cache, entry);
  names.push_back(entry);
  std::map<CacheKey, Recipe> recipes;
  for (const std::string& name : names) {
    const std::optional<Use> use = find_use(cache, name);
    if (const auto stored = use ? recipe_of(cache, *use) : std::nullopt) recipes.try_emplace(use->key, stored->recipe);
  }
  return recipes;
}

/// Empty if the entry is right. Throws Bypass if that cannot be told.
std::string difference_of(const Settings& settings, const CacheKey& key) {
  const CacheFolder cache(settings.cache_dir);
  const Record entry = std::make_shared<Entry>(read_entry(cache, key).value_or(Entry()));
  const std::map<CacheKey, Recipe> recipes = recipes_of_uses(cache, key);
  if (entry->key.empty() || recipes.empty()) throw Bypass("it has no recipe");
  if (!follows_todays_rules(entry->key_inputs)) throw Bypass("an earlier release made it, and it is never served");
  if (recipes.begin()->second.may_differ_from_driver)
    throw Bypass("the driver cannot make it, but only our call of its compiler");
  Runtime runtime(open_loader(), settings);
  DeviceIds devices;
  for (cl_platform_id platform : all_platforms(runtime.cl))
    std::ranges::copy(devices_to_check(runtime.cl, platform), std::back_inserter(devices));
  const std::optional<Device> device = device_of(entry->key_inputs, runtime.identities.identify(devices));
  if (!device) throw Bypass(fmt::format("this build of the driver for {} is not here", entry->device));
  const OwnedContext context = make_context(runtime.cl, {device->id});

  for (const auto& [own_key, recipe] : recipes) {
    const std::string difference = difference_from(runtime, entry, recipe, *device, context.get());
    if (!difference.empty()) return own_key == key ? difference : "for a build after a harmless edit, " + difference;
  }
  return {};
}

}  // namespace

JobReport carry_out(const RebuildTask& /*task*/, const Assignment& assignment) {
  try {
    const std::string difference = difference_of(assignment.bench.plain_settings(), assignment.job.key);
    return {difference.empty() ? JobReport::Result::done : JobReport::Result::differs, difference};
  } catch (const Error& reason) {
    return {JobReport::Result::skipped, reason.what()};
  }
}

}  // namespace clkiln
