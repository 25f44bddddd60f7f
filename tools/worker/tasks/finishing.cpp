// The jobs that complete or improve an application's entry.

#include "runtime/cache/store/store.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/run.h"
#include "runtime/pipeline/twin.h"
#include "runtime/support/envelope.h"
#include "tools/lib/machine/loader.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// Nothing if it is missing or damaged.
std::optional<Entry> stored_entry(const CacheFolder& cache, const CacheKey& key) {
  try {
    return read_entry(cache, key);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// An earlier release identified devices in another way.
std::optional<Device> device_of_draft(const Entry& draft, Workbench& bench) {
  if (follows_todays_rules(draft.key_inputs)) return bench.device_with(draft.key_inputs.value_of(Fact::About::device));
  const auto named = std::ranges::find(bench.devices(), draft.device, &Device::name);
  if (named == bench.devices().end()) fail("there is no device {} here", draft.device);
  return *named;
}

/// A hit answers work-group queries from the record, so the code must be able to do what that promises.
void check_against_record(const Dispatch& cl, const Device& device, cl_context context, const std::string& code,
                          const MachineCodeTask& task) {
  const OwnedProgram program =
      load_twin(cl, *device.driver->row, context,
                {{device.id, std::make_shared<Entry>(Entry{.binary = code}), task.recipe.options_pointer(), true}});
  if (!program) fail("the driver refuses the machine code");
  const ProgramAnswers loaded = record_answers(cl, program.get(), device.id, true);
  const auto largest_group = [](const KernelAnswers& kernel) {
    return answer_to(kernel.work_group, CL_KERNEL_WORK_GROUP_SIZE).as<size_t>();
  };
  for (const KernelAnswers& kernel : task.entry.answers.kernels) {
    const KernelAnswers* twin = loaded.kernel(kernel.name);
    if (twin == nullptr || twin->arguments.size() != kernel.arguments.size() ||
        largest_group(*twin) != largest_group(kernel))
      fail("kernel {} comes out differently", kernel.name);
  }
}

}  // namespace

JobReport carry_out(const StoreTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  const std::optional<Device> device = device_of_draft(task.draft, bench);
  if (!device) return {JobReport::Result::left};
  Runtime& runtime = bench.plain_runtime();
  const RecipeAsBuilt as_built(runtime.cache.folder(), task.recipe, *device->driver, true);
  build_recorded(runtime, {.recipe = as_built.recipe(),
                           .context = bench.context_on(*device),
                           .devices = {*device},
                           .purpose = RecordedStep{task.draft.application, task.draft.sharing}});
  assignment.event.stopwatch = {};  // the build has an event of its own
  return {};
}

JobReport carry_out(const LaunchCodeTask& task, const Assignment& assignment) {
  Runtime runtime(no_loader(), assignment.bench.plain_settings(), assignment.job.destination);
  take_launch_code(runtime, driver_row_of(assignment.job.environment), assignment.job.key, task, assignment.event);
  return {};
}

JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment) {
  if (!follows_todays_rules(task.entry.key_inputs)) return {JobReport::Result::skipped};  // it is never served
  Workbench& bench = assignment.bench;
  const std::optional<Device> device = bench.device_with(task.entry.key_inputs.value_of(Fact::About::device));
  if (!device) return {JobReport::Result::left};
  if (assignment.would_crowd(*device)) return {JobReport::Result::later};
  add_machine_code(
      bench.plain_runtime(), task, *device, [&] { return bench.context_on(*device); }, assignment.event);
  return {};
}

void add_machine_code(Runtime& runtime, const MachineCodeTask& task, const Device& device,
                      const std::function<cl_context()>& context, Event& event) {
  if (!device_of(task.entry.key_inputs, {device})) return;  // the driver has been updated since the build
  Entry entry = task.entry;
  try {
    std::string code = device.driver->row->finisher->machine_code(runtime.cl, device.id, entry.binary, task.recipe);
    check_against_record(runtime.cl, device, context(), code, task);
    entry.machine_code = std::move(code);
  } catch (const NotNow& reason) {
    event.add_reason(fmt::format("it gets no machine code for now: {}", reason.what()));
    return;
  } catch (const Error& reason) {
    event.add_reason(fmt::format("it gets no machine code: {}", reason.what()));
  }
  entry.machine_code_is_settled = true;
  // An application may have used a guess since the job was made.
  if (const std::optional<Entry> stored = stored_entry(runtime.cache.folder(), entry.key)) {
    entry.application = stored->application;
    entry.sharing = stored->sharing;
  }
  runtime.store(entry, {}, event);
}

}  // namespace clkiln
