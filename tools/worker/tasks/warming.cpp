// Builds one recorded recipe on each installed device or for absent ones, without its application.

#include <algorithm>
#include <set>

#include "runtime/cache/key/bypass.h"
#include "runtime/pipeline/replay.h"
#include "runtime/support/hash.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/offline/harmless_recipe.h"
#include "tools/lib/transfer/outgoing.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

void check_headers(const StoredRecipe& stored) {
  // The names of places differ from release to release, so the files are read by their paths.
  for (const Fact& fact : stored.key_inputs.facts) {
    const FoundHeader header{fact.name, fact.shown, fact.value};
    if (fact.about != Fact::About::header || header.is_installed()) continue;
    const auto status = status_of(header.path);
    if (!status) throw Bypass(fmt::format("header {} is gone", header.path));
    if (!status->is_regular || digest(read_file(header.path)) != header.digest())
      throw Bypass(fmt::format("header {} has changed", header.path));
  }
}

void add_digests(const Recipe& recipe, std::set<std::string>& digests) {
  for (const FoundHeader& header : recipe.files) digests.insert(header.digest());
  for (const Recipe& input : recipe.inputs) add_digests(input, digests);
}

std::set<std::string> recorded_digests(const StoredRecipe& stored) {
  std::set<std::string> digests;
  add_digests(stored.recipe, digests);
  for (const Fact& fact : stored.key_inputs.facts) {
    if (fact.about == Fact::About::header) digests.insert(FoundHeader{.content = fact.value}.digest());
  }
  return digests;
}

/// What `warm` builds is uploaded and exported, so a recipe may read only files that its maker had too.
void check_for_other_headers(const Recipe& recipe, const std::set<std::string>& recorded, const Driver& driver) {
  for (const Recipe& input : recipe.inputs) check_for_other_headers(input, recorded, driver);
  if (recipe.step == Step::link) return;
  enter_folder_of(recipe);
  for (const FoundHeader& header : describe(recipe, driver).headers) {
    const bool is_the_systems = header.is_installed() && !contains(header.place, "..");
    if (!is_the_systems && !recorded.contains(header.digest()))
      throw Bypass(fmt::format("header {} is not one that it was built with", header.path));
  }
}

bool is_within_probe(const Recipe& recipe, const Driver& driver) {
  const auto is_within = [&](const Recipe& input) { return is_within_probe(input, driver); };
  return beyond_the_probe(recipe, driver).empty() && std::ranges::all_of(recipe.inputs, is_within);
}

/// Nothing if `recipe` is to be built in a context on `device`.
std::optional<ProbeResult> probe_in_place_of_context(Runtime& runtime, const Device& device, const Recipe& recipe) {
  if (!device.driver->row->costs.costly_context || runtime.settings.compiler == CompilerChoice::driver ||
      !is_within_probe(recipe, *device.driver))
    return std::nullopt;
  ProbeResult probed = runtime.back_ends.probes.await(device);
  return probed.objection.empty() ? std::optional(std::move(probed)) : std::nullopt;
}

}  // namespace

JobReport carry_out(const WarmTask& task, const Assignment& assignment) {
  Recipe recipe = task.stored.recipe;
  try {
    make_harmless(recipe);
    enter_folder_of(recipe);
    check_headers(task.stored);
  } catch (const Bypass& reason) {
    return {JobReport::Result::skipped, reason.what()};
  }
  const bool needs_driver =
      task.absent.empty() || std::ranges::any_of(task.absent, &Target::needs_driver, &ProbeResult::target);
  Settings settings = assignment.settings;
  // Nobody is waiting, and giving up on the remote would cost a compile.
  settings.remote.timeout = std::max<Duration>(settings.remote.timeout, 5s);
  Runtime runtime(needs_driver ? open_loader() : no_loader(), settings, assignment.job.destination);
  JobReport report;
  const auto note_step = [&](const BuildResult& step) {
    const Event& event = step.event;
    const bool was_compiled = event.time_in_compiler > 0s;
    if (step.succeeded && was_compiled) {
      report.keys.push_back(event.key);
      report.labels.push_back(fmt::format("{} {}", name_of(event.step), event.label));
    }
    if (!was_compiled) report.found_keys.push_back(event.key);
    const bool may_lack_upload =
        task.fills_remote && !was_compiled && !event.is_from_remote && task.stored.sharing == Sharing::allowed;
    const CacheKey name = name_of_use(event.key, task.stored.owner);
    const std::optional<Use> use = may_lack_upload ? read_use(runtime.cache.folder(), name) : std::nullopt;
    if (use && permission_for(settings, *use, event.device).may_leave)
      runtime.spool.add_upload(name, {.unless_there = true});
  };
  JobReport::Result& result = report.result;
  result = JobReport::Result::skipped;
  Strings troubles;
  const auto build_on = [&](const Device& device, const std::vector<Target>& targets) {
    try {
      if (!policy_for(settings, rule_subject(task.stored.owner, {device.name}, recipe)).stores())
        throw Bypass("a rule keeps it out of the cache");
      check_for_other_headers(recipe, recorded_digests(task.stored), *device.driver);
      const OwnedContext context = targets.empty() ? make_context(runtime.cl, {device.id}) : OwnedContext();
      build_recorded(runtime,
                     {.recipe = recipe,
                      .context = context.get(),
                      .devices = {device},
                      .targets = targets,
                      .purpose = RecordedStep{task.stored.owner, task.stored.sharing}},
                     note_step);
      result = JobReport::Result::done;
    } catch (const Bypass& reason) {
      troubles.emplace_back(reason.what());
    } catch (const Error& error) {
      troubles.emplace_back(error.what());
      if (result == JobReport::Result::skipped) result = JobReport::Result::failed;
    }
  };
  for (const Device& device : task.absent.empty() ? runtime.identities.identify(all_devices(runtime.cl)) : Devices()) {
    const std::optional<ProbeResult> probed = probe_in_place_of_context(runtime, device, recipe);
    build_on(probed ? device_as_probed(runtime, *probed) : device,
             probed ? std::vector{probed->target} : std::vector<Target>());
  }
  for (const ProbeResult& absent : task.absent) {
    build_on(absent.device.identity.empty() ? device_for(runtime, absent.target) : device_as_probed(runtime, absent),
             absent.target.needs_driver() ? std::vector<Target>() : std::vector{absent.target});
  }
  report.note = join(troubles, "; ");
  return report;
}

}  // namespace clkiln
