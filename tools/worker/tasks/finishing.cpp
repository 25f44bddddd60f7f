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

/// The build finds its result in the driver's own cache, where the application left it.
/// Returns false if a header was changed or deleted meanwhile, as the running application may do.
bool complete_draft(const StoreTask& task, const Device& device, const Assignment& assignment) {
  Runtime& runtime = assignment.bench.plain_runtime();
  Event& event = assignment.event;
  const RecipeAsBuilt as_built(runtime.cache.folder(), task.recipe, *device.driver, true);
  if (!as_built.is_exact()) {
    event.add_reason("not stored: a header or the driver changed after the build");
    return true;
  }

  cl_context context = assignment.bench.context_on(device);
  // PoCL removes a link's bitcode from its cache before it writes it again. An application that asked for its binary in
  // that moment would get one that cannot be loaded.
  std::optional<PinnedFolders::Detour> detour;
  if (task.recipe.step == Step::link) detour.emplace(assignment.bench.folders());
  BuildRequest::Fields fields{
      .recipe = as_built.recipe(),
      .context = context,
      .devices = {device},
      .purpose = DraftStep{std::make_shared<Entry>(task.draft), std::make_shared<Recipe>(task.recipe)}};
  std::vector<OwnedProgram> loaded;
  for (const std::string& object : task.objects.size() == task.recipe.inputs.size() ? task.objects : Strings()) {
    loaded.push_back(create_program(runtime.cl, context, {device.id}, loaded_input({object})));
    fields.inputs.push_back({loaded.back().get()});
  }
  const BuildResult result = run(runtime, BuildRequest(std::move(fields)));
  if (!exists(runtime.cache.folder().path(Part::entries, task.draft.key)) && !as_built.still_holds()) return false;
  if (!result.succeeded) fail("building it again failed with {}", describe_code(result.code));
  event.reason = result.event.reason;
  event.errors = result.event.errors;
  return true;
}

/// No lookup reaches the key that an earlier release gave a draft, and its answers may be those of a rebuilt program.
/// That release also identified devices in another way.
void build_old_draft_anew(const StoreTask& task, Workbench& bench, Event& event) {
  const auto device = std::ranges::find(bench.devices(), task.draft.device, &Device::name);
  try {
    if (device == bench.devices().end()) fail("there is no device {} here", task.draft.device);
    build_recorded(bench.plain_runtime(), {.recipe = task.recipe,
                                           .context = bench.context_on(*device),
                                           .devices = {*device},
                                           .purpose = RecordedStep{task.draft.application, task.draft.sharing}});
    event.stopwatch = {};  // the build has an event of its own
  } catch (const Error& reason) {
    event.add_reason(fmt::format("not stored: {}", reason.what()));
  }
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
  const Job& job = assignment.job;
  if (!follows_todays_rules(task.draft.key_inputs)) {
    build_old_draft_anew(task, assignment.bench, assignment.event);
    return {};
  }
  const CacheFolder cache(assignment.settings.cache_dir);
  // Whether launches can still come must be known before the driver's cache is read.
  const bool launches_are_over = job.origin.has_ended();
  const std::optional<Entry> stored = stored_entry(cache, job.key);
  const bool is_stored = stored && stored->sharing != Sharing::undecided;
  if (!is_stored) {
    const std::optional<Device> device =
        assignment.bench.device_with(task.draft.key_inputs.value_of(Fact::About::device));
    if (!device) return {JobReport::Result::left};
    // The second try takes the headers that were kept.
    bool is_over = false;
    for (int tries = 0; tries < 2 && !is_over; ++tries) is_over = complete_draft(task, *device, assignment);
    if (!is_over) assignment.event.add_reason("not stored: a header keeps changing");
  }
  const Spool spool(cache, job.destination, false);
  if (is_stored) spool.add_upload(job.key);
  const Strings own_caches = paths_in(driver_row_of(job.environment).headers.own_folders,
                                      job.environment.driver_library, job.environment.variables);
  const bool has_all_launch_code = !is_stored && launches_are_over && task.recipe.step != Step::link;
  if (!has_all_launch_code && !own_caches.empty()) {
    const Entry named{.application = task.draft.application, .label = task.draft.label, .device = task.draft.device};
    spool.follow_with(job, LaunchCodeTask{named, path_from(task.recipe.folder, own_caches[0])});
  }
  return {};
}

JobReport carry_out(const LaunchCodeTask& task, const Assignment& assignment) {
  Runtime runtime(no_loader(), assignment.bench.plain_settings(), assignment.job.destination);
  const DriverRow& row = driver_row_of(assignment.job.environment);
  // Another run may have added to the entry since, or replaced it.
  const std::optional<Entry> stored = stored_entry(runtime.cache.folder(), assignment.job.key);
  if (!stored && task.entry.binary.empty()) return {};
  Entry better = task.entry.binary.empty() ? *stored : task.entry;
  if (!row.binaries->remark(better.binary).empty()) return {};
  better.binary = row.finisher->with_launch_code(better.binary, (stored ? *stored : better).binary, task.driver_cache);
  better.lean = (better.lean || (stored && stored->lean)) && is_lean(better.binary);
  if (!better.binary.empty() && (!stored || better.richness() > stored->richness()))
    runtime.store(better, {}, assignment.event);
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
