#include "runtime/pipeline/announcing.h"

#include "runtime/pipeline/keyed_request.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// It is taken to start empty with the machine or container, and in each new folder.
uint64_t own_cache_of(const EnvironmentRules& rules) {
  const std::string name(variable_name(rules.own_cache_off));
  if (name.empty() || fmt::format("{}={}", name, variable(name)) == rules.own_cache_off) return 0;
  std::string place = machine_life() + '\0' + variable("HOME") + '\0' + variable("XDG_CACHE_HOME");
  for (const std::string_view folder : rules.folder_variables) place += '\0' + variable(std::string(folder));
  return checksum(place);
}

}  // namespace

Event event_for(Runtime& runtime, const BuildRequest& request) {
  return {.time = now(),
          .application = owner_of(runtime, request).application,
          .label = request->recipe.label(),
          .device = request->devices.at(0).name,
          .step = request->recipe.step,
          .outcome = Outcome::miss,
          .options = request->recipe.options,
          .run = request.is<ApplicationStep>() ? runtime.trail.name() : request.guessed_run(),
          .own_cache = own_cache_of(request.row().environment),
          .process_began = runtime.began_at};
}

void announce(Runtime& runtime, const BuildRequest& request, BuildResult& result, Event event) noexcept {
  try {
    if (!result.succeeded)
      event.add_reason(result.code == CL_SUCCESS ? "it failed" : "it failed with " + describe_code(result.code));
    for (const std::string& note : request->rewrites.notes) event.add_reason(note);
    const bool wants_folder = event.outcome == Outcome::miss || event.has_cause(Cause::no_folder);
    if (wants_folder && runtime.settings.stores() && !runtime.cache.usable())
      event.add_error("not stored: " + runtime.cache.folder().distrust());
    if (runtime.debugger) runtime.debugger->tell_of(runtime.cl, request, result, event);
  } catch (const std::exception& trouble) {
    runtime.note_trouble(trouble);
  }
  if (request.is_in_background()) event.outcome = Outcome::background;
  event.code = result.code;
  event.failed = !result.succeeded;
  event.duration = event.stopwatch.elapsed();
  if (event.time_in_compiler > 0s) event.overhead = event.duration - event.time_in_compiler;
  // A guess that has made no entry is only time spent.
  if (!request.guessed_run().empty() && !event.has_cause(Cause::built_ahead) && event.errors == 0) event.reason.clear();
  runtime.note(event);
  result.event = std::move(event);
}

}  // namespace clkiln
