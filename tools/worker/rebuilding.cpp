// Compiles one entry again, and compares the two.
#include "tools/common/rebuilding.h"

#include <algorithm>

#include "runtime/cache/bypass.h"
#include "runtime/cache/store.h"
#include "runtime/model/comparable_parts.h"
#include "runtime/program/replay.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/checks/subject.h"
#include "tools/common/loader.h"
#include "tools/worker/roles.h"

namespace clkiln {
namespace {

using Parts = std::map<std::string, std::string>;

void add_salt(Recipe& recipe, const std::string& salt) {
  if (recipe.language == Language::opencl_c && recipe.step != Step::link) recipe.salt = salt;
  for (Recipe& input : recipe.inputs) add_salt(input, salt);
}

/// A new salt keeps the driver's own cache out of it.
Parts parts_of_new_build(Runtime& runtime, Recipe recipe, const Device& device, cl_context context) {
  add_salt(recipe, digest(fmt::format("{} {}", host_name(), now_microseconds())));
  bool exact = true;
  const Compiled built = replay(runtime, {std::move(recipe), context, {device}}, exact, true);
  if (!exact) throw Bypass("its headers or the driver's variables are not as they were");
  if (!built.succeeded) return {{"the build's success", "no"}};
  Parts parts = comparable_parts(binaries_of(runtime.cl, built.made.get(), {device.id}).at(0));
  if (parts.empty()) throw Bypass("its binary holds no machine code");
  return parts;
}

/// Empty if the entry is right. Throws Bypass if that cannot be told.
std::string difference_of(const Settings& settings, const std::string& key) {
  const CacheFolder cache(settings.cache_dir);
  const std::optional<Entry> entry = read_entry(cache, key);
  const auto stored = read_record<StoredRecipe>(cache.path_of_key("recipes", key));
  if (!entry || !stored) throw Bypass("it has no recipe");
  if (!follows_todays_rules(entry->manifest)) throw Bypass("an earlier release made it, and it is never served");
  if (stored->recipe.igc_only) throw Bypass("the driver cannot make it, but only IGC");
  Runtime runtime(open_loader(), settings);
  DeviceIds devices;
  for (cl_platform_id platform : all_platforms(runtime.cl))
    std::ranges::copy(devices_to_check(runtime.cl, platform), std::back_inserter(devices));
  const std::optional<Device> device = device_of(entry->manifest, runtime.identities.identify(devices));
  if (!device) throw Bypass(fmt::format("this build of the driver for {} is not here", entry->device));
  const OwnedContext context = make_context(runtime.cl, {device->id});

  // Compilers put temporary names into some parts, so only those count on which two new builds agree.
  const Parts first = parts_of_new_build(runtime, stored->recipe, *device, context.get());
  const Parts second = parts_of_new_build(runtime, stored->recipe, *device, context.get());
  if (first.contains("the build's success")) return "it does not build";
  const Parts ours = comparable_parts(entry->binary);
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

}  // namespace

int rebuild_entry(const Settings& settings, const std::string& key, const std::string& note_path) {
  try {
    const std::string difference = difference_of(settings, key);
    replace_file(note_path, difference);
    return difference.empty() ? 0 : rebuilding_differs;
  } catch (const Error& reason) {
    replace_file(note_path, reason.what());
    return rebuilding_skipped;
  }
}

}  // namespace clkiln
