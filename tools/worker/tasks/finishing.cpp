// The jobs that complete or improve an application's entry.

#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/run.h"
#include "runtime/pipeline/using.h"
#include "tools/worker/compilers/compiling.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// An earlier release identified devices in another way.
std::optional<Device> device_of_task(const StoreTask& task, Workbench& bench) {
  const KeyInputs& key_inputs = task.stored.key_inputs;
  if (follows_todays_rules(key_inputs)) return bench.device_with(key_inputs.value_of(Fact::About::device));
  const auto named = std::ranges::find(bench.devices(), task.device_name, &Device::name);
  if (named == bench.devices().end()) fail("there is no device {} here", task.device_name);
  return *named;
}

/// All who use an entry load its machine code.
void add_to_all_uses(Runtime& runtime, const Entry& entry, const std::string& code, Event& event) {
  const CacheFolder& cache = runtime.cache.folder();
  for (const std::string& name : names_of_uses(cache, entry.key)) {
    const std::optional<Use> use = read_use(cache, name);
    if (!use) continue;
    Shelf shelf({.roots = {cache.root()}, .stores = true});
    shelf.open(entry);
    shelf.settle(use);
    if (!shelf.note_use(machine_code_piece)) shelf.add(machine_code_piece, code, 0s);
    if (use->owner.application == event.application) upload(runtime, use, {}, event);
  }
}

/// Throws Error, saying why there is none.
std::string machine_code_for(const MachineCodeTask& task, const Assignment& assignment) {
  const ProbeResult probed = await_probe(CacheFolder(assignment.settings.cache_dir), probe_key(task.device),
                                         assignment.probe_of(task.device.identity));
  if (!probed.objection.empty()) fail("{}", probed.objection);
  const Recipe rest{.step = task.recipe.step,
                    .language = Language::il,
                    .sources = {task.entry.binary},
                    .options = task.recipe.options,
                    .folder = "/"};
  const CompileReply reply = run_compiler({probed.target, rest});
  if (reply.machine_code.empty()) fail("{}", trim(reply.trouble + reply.log));
  return reply.machine_code;
}

}  // namespace

JobReport carry_out(const StoreTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  const std::optional<Device> device = device_of_task(task, bench);
  if (!device) return {JobReport::Result::left};
  Runtime& runtime = bench.plain_runtime();
  const RecipeAsBuilt as_built(runtime.cache.folder(), task.stored.recipe, *device->driver, true);
  build_recorded(runtime, {.recipe = as_built.recipe(),
                           .context = bench.context_on(*device),
                           .devices = {*device},
                           .purpose = RecordedStep{task.stored.owner, task.stored.sharing}});
  assignment.event.stopwatch = {};  // the build has an event of its own
  return {};
}

JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment) {
  if (task.device.identity.empty()) return {JobReport::Result::skipped};
  try {
    const std::string code = machine_code_for(task, assignment);
    add_to_all_uses(assignment.bench.runtime_without_driver(false), task.entry, code, assignment.event);
  } catch (const Error& reason) {
    assignment.event.add_reason(fmt::format("it gets no machine code for now: {}", reason.what()));
  }
  return {};
}

}  // namespace clkiln
