// Builds one recorded recipe on each installed device, without its application.
#include <unistd.h>

#include <algorithm>

#include "runtime/cache/bypass.h"
#include "runtime/cache/key_options.h"
#include "runtime/program/build.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/common/loader.h"
#include "tools/common/warming.h"
#include "tools/worker/roles.h"

namespace clkiln {
namespace {

/// A recipe may come from anywhere. What is left of it after this can only be compiled.
void make_harmless(Recipe& recipe) {
  if (recipe.step > Step::link || recipe.language > Language::il)
    throw Bypass("it takes a binary, which belongs to one driver");
  check_options_are_modelled(recipe.options);
  for (const Option& option : parse_options(recipe.options)) {
    // A driver that does not know quotes would take what follows a space for another option.
    const Strings words = split(option.plain(), " \t\r\n\f\v");
    if (std::any_of(words.begin() + 1, words.end(), [](const std::string& word) { return matches_any("-* @*", word); }))
      throw Bypass(fmt::format("option {} may hide another", option.text));
  }
  if (!without_options(recipe.internal_options, joined_options(gtpin_option, "-cl-kernel-debug-enable")).empty())
    throw Bypass("it has internal options that clkiln does not add");
  recipe.salt = recipe.internal_options.empty() ? "" : safe_file_name(recipe.salt);
  recipe.igc_only = recipe.starts_elsewhere = false;
  std::ranges::for_each(recipe.inputs, make_harmless);
}

void enter_folder_of(const Recipe& recipe) {
  // If it is gone, the headers tell whether that matters.
  if (chdir(recipe.folder.c_str()) != 0 && chdir("/") != 0) fail_errno("/");
}

void check_headers(const StoredRecipe& stored) {
  // The names of places differ from release to release, so the files are read by their paths.
  for (const Fact& fact : stored.manifest.facts) {
    const FoundHeader header{fact.name, fact.shown, fact.value};
    if (fact.about != Fact::About::header || header.is_installed()) continue;
    const auto status = status_of(header.path);
    if (!status) throw Bypass(fmt::format("header {} is gone", header.path));
    if (!S_ISREG(status->st_mode) || digest(read_file(header.path)) != header.digest())
      throw Bypass(fmt::format("header {} has changed", header.path));
  }
}

Built build_on(Runtime& runtime, Recipe recipe, const Device& device, cl_context context) {
  for (Recipe& input : recipe.inputs) input = *build_on(runtime, input, device, context).recipe;
  enter_folder_of(recipe);
  Build build(runtime, {.recipe = std::move(recipe),
                        .context = context,
                        .devices = {device},
                        .wants_binaries = true,
                        .unattended = true});
  Built built = build.run();
  if (!built.succeeded) fail("{} on {}", describe_code(built.code), device.name);
  if (built.recipe->digest.empty()) fail("it cannot be cached on {}", device.name);
  return built;
}

}  // namespace

int warm_recipe(const Settings& settings, const std::string& path) {
  auto stored = unseal<StoredRecipe>(read_file(path));
  try {
    make_harmless(stored.recipe);
    enter_folder_of(stored.recipe);
    check_headers(stored);
  } catch (const Bypass& reason) {
    replace_file(path + warming_note_ending, reason.what());
    return warming_skipped;
  }
  Runtime runtime(open_loader(), settings);
  runtime.on_behalf_of = stored.application;
  Strings troubles;
  bool built = false;
  for (const Device& device : runtime.identities.identify(all_devices(runtime.cl))) {
    try {
      build_on(runtime, stored.recipe, device, make_context(runtime.cl, {device.id}).get());
      built = true;
    } catch (const Error& error) {
      troubles.emplace_back(error.what());
    }
  }
  replace_file(path + warming_note_ending, join(troubles, "; "));
  return built ? 0 : 1;
}

}  // namespace clkiln
