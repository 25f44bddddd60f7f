// The jobs that complete or improve an application's entry.
#include "runtime/build/replay.h"
#include "runtime/build/run.h"
#include "runtime/build/twin.h"
#include "runtime/drivers/asking.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/machine/loader.h"
#include "runtime/support/envelope.h"
#include "runtime/worker/tasks.h"

namespace clkiln {
namespace {

Record stored_entry(const CacheFolder& cache, const CacheKey& key) {
  auto entry = read_record<Entry>(cache.path(Part::entries, key));
  return entry && entry->key == key ? std::make_shared<Entry>(std::move(*entry)) : nullptr;
}

void complete_draft(Runtime& runtime, const StoreTask& task, const Job& job, const Device& device, Event& event) {
  const Record stored = stored_entry(runtime.cache.folder(), job.key);
  // Without the driver's own cache, nothing is left of what the launches specialised.
  if (stored && std::ranges::count(job.environment.variables, device.driver->row->own_cache_off) > 0)
    return runtime.spool.add_upload(job.key);
  const RecipeAsBuilt as_built(runtime.cache.folder(), task.recipe, *device.driver, true);
  if (!as_built.is_exact()) return event.add_reason("not stored: a header or the driver changed after the build");

  const OwnedContext context = make_context(runtime.cl, {device.id});
  BuildRequest::Fields fields{.recipe = as_built.recipe(),
                              .context = context.get(),
                              .devices = {device},
                              .purpose = BuildRequest::Purpose::background,
                              .draft = std::make_shared<Draft>(Draft{task.draft, task.recipe})};
  std::vector<OwnedProgram> loaded;
  for (const std::string& object : task.objects.size() == task.recipe.inputs.size() ? task.objects : Strings())
    fields.inputs.push_back(
        {loaded.emplace_back(create_program(runtime.cl, context.get(), {device.id}, loaded_input({object}))).get()});
  // Loading puts the stored code into the driver's own cache, where the build finds it beside the new.
  if (stored)
    loaded.push_back(load_twin(runtime.cl, *device.driver->row, context.get(),
                               {{device.id, stored, task.recipe.options_pointer(), true}}));
  const BuildResult result = run(runtime, BuildRequest(std::move(fields)));
  if (!result.succeeded) fail("building it again failed with {}", describe_code(result.code));
  std::tie(event.reason, event.errors) = std::tie(result.event.reason, result.event.errors);
}

/// No lookup reaches the key that an earlier release gave a draft, and its answers may be those of a rebuilt program.
/// That release also identified devices in another way.
void build_old_draft_anew(Runtime& runtime, const StoreTask& task, const Job& job, Event& event) {
  const Devices devices = runtime.identities.identify(all_devices(runtime.cl));
  const auto device = std::ranges::find(devices, task.draft.device, &Device::name);
  enter_variables_of_build(job.environment);
  try {
    if (device == devices.end()) fail("there is no device {} here", task.draft.device);
    build_recorded(runtime, task.recipe, task.draft.application, *device);
    event.stopwatch = {};  // the build has an event of its own
  } catch (const Error& reason) {
    event.add_reason(fmt::format("not stored: {}", reason.what()));
  }
}

/// A hit answers work-group queries from the record, so the code must be able to do what that promises.
void check_against_record(const Dispatch& cl, const Device& device, const std::string& code,
                          const MachineCodeTask& task) {
  const OwnedContext context = make_context(cl, {device.id});
  const OwnedProgram program =
      load_twin(cl, *device.driver->row, context.get(),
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
  Runtime runtime(open_loader(), assignment.plain_settings(), assignment.job.destination);
  if (!follows_todays_rules(task.draft.key_inputs)) {
    build_old_draft_anew(runtime, task, assignment.job, assignment.event);
    return {};
  }
  const std::optional<Device> device = find_device(runtime, task.draft.key_inputs.value_of(Fact::About::device));
  if (!device) return {JobReport::Result::left};
  enter_variables_of_build(assignment.job.environment);
  complete_draft(runtime, task, assignment.job, *device, assignment.event);
  return {};
}

JobReport carry_out(const LaunchCodeTask& task, const Assignment& assignment) {
  const Dispatch no_driver{};
  Runtime runtime(no_driver, assignment.plain_settings(), assignment.job.destination);
  const DriverRow* row = find_driver_row(name_of(assignment.job.environment.driver_library));
  if (row == nullptr || row->hooks.add_launch_code == nullptr) fail("its driver has no code of launches");
  // Another run may have added to the entry since, or replaced it.
  const Record stored = stored_entry(runtime.cache.folder(), task.entry.key);
  Entry better = task.entry;
  better.binary =
      row->hooks.add_launch_code(task.entry.binary, (stored ? *stored : task.entry).binary, task.driver_cache);
  if (better.richness() > (stored ? stored->richness() : 0)) runtime.store(better, {}, assignment.event);
  return {};
}

JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment) {
  if (!follows_todays_rules(task.entry.key_inputs)) return {JobReport::Result::skipped};  // it is never served
  Runtime runtime(open_loader(), assignment.plain_settings(), assignment.job.destination);
  const std::optional<Device> device = find_device(runtime, task.entry.key_inputs.value_of(Fact::About::device));
  if (!device) return {JobReport::Result::left};
  add_machine_code(runtime, task, *device, assignment.event);
  return {};
}

void add_machine_code(Runtime& runtime, const MachineCodeTask& task, const Device& device, Event& event) {
  if (!device_of(task.entry.key_inputs, {device})) return;  // the driver has been updated since the build
  Entry entry = task.entry;
  try {
    std::string code = device.driver->row->hooks.machine_code(runtime.cl, device.id, entry.binary, task.recipe);
    check_against_record(runtime.cl, device, code, task);
    entry.machine_code = std::move(code);
  } catch (const NotNow& reason) {
    return event.add_reason(fmt::format("it gets no machine code for now: {}", reason.what()));
  } catch (const Error& reason) {
    event.add_reason(fmt::format("it gets no machine code: {}", reason.what()));
  }
  entry.lowered = true;
  runtime.store(entry, {}, event);
}

}  // namespace clkiln
