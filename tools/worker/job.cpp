#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/cache/store.h"
#include "runtime/program/replay.h"
#include "runtime/program/twin.h"
#include "runtime/support/envelope.h"
#include "runtime/support/system.h"
#include "tools/common/drain.h"
#include "tools/common/loader.h"
#include "tools/worker/cuda.h"
#include "tools/worker/probe.h"
#include "tools/worker/roles.h"

namespace clkiln {
namespace {

constexpr unsigned longest_job_seconds = 2 * 3600;

std::optional<Device> device_for(Runtime& runtime, const Entry& entry) {
  const auto wanted = std::ranges::find(entry.manifest.facts, Fact::About::device, &Fact::about);
  for (const Device& device : runtime.identities.identify(all_devices(runtime.cl))) {
    if (wanted != entry.manifest.facts.end() && device.identity == wanted->value) return device;
  }
  return std::nullopt;
}

/// The application may have changed variables between the driver's start and the build.
void enter_surroundings(const Job& job, const DriverRow& row) {
  for (const std::string& entry : code_variables(row, environment()))
    unsetenv(std::string(variable_name(entry)).c_str());
  for (const std::string& entry : job.variables) putenv(strdup(entry.c_str()));
}

std::optional<Entry> stored_entry(const CacheFolder& cache, const std::string& key) {
  try {
    return read_entry(cache, key);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void complete(Runtime& runtime, Job& job, const Device& device, Event& event) {
  const Driver& driver = *device.driver;
  enter_surroundings(job, *driver.row);
  const std::optional<Entry> stored = stored_entry(runtime.cache.folder(), job.entry.key);
  // Without the driver's own cache, nothing is left of what the launches specialised.
  if (stored && std::ranges::count(job.variables, driver.row->own_cache_off) > 0) return;
  const RecipeAsBuilt as_built(runtime.cache.folder(), job.recipe, driver, true);
  if (!as_built.is_exact()) return event.add_reason("not stored: a header or the driver changed after the build");

  const OwnedContext context = make_context(runtime.cl, {device.id});
  // Loading puts the stored code into the driver's own cache, where the build below finds it beside the new.
  const OwnedProgram old =
      !stored ? OwnedProgram()
              : load_twin(runtime.cl, context.get(),
                          {{device.id, std::make_shared<Entry>(*stored), job.recipe.options_pointer(), true}});
  Order order{as_built.recipe(), context.get(), {device}};
  for (size_t i = 0; i < job.objects.size(); ++i)
    order.recipe.inputs.at(i) = {Step::load, Language::binary, {job.objects[i]}};
  const Compiled compiled = runtime.driver_compiler.compile(order);
  if (!compiled.succeeded) fail("building it again failed with {}", describe_code(compiled.code));
  job.entry.binary = binaries_of(runtime.cl, compiled.made.get(), {device.id}).at(0);

  if (!as_built.still_holds()) return event.add_reason("not stored: a header changed during the compile");
  if (!stored || job.entry.binary.size() > stored->binary.size()) runtime.cache.store(job.entry, job.recipe, event);
}

void add_launch_code(BuildCache& cache, const Job& job, Event& event) {
  const std::optional<Entry> stored = stored_entry(cache.folder(), job.entry.key);
  // Another run may have added to the entry since, or replaced it by one that has another folder.
  const bool same = stored && PoclBinary(stored->binary).folder == PoclBinary(job.entry.binary).folder;
  const Entry& base = same ? *stored : job.entry;
  PoclBinary binary(base.binary);
  if (!find_launch_code(binary, job.driver_cache, true)) return;
  Entry better = base;
  better.binary = binary.write();
  if (!stored || better.richness() > stored->richness()) cache.store(better, {}, event);
}

void add_machine_code(Runtime& runtime, Job& job, const Device& device, Event& event) {
  // The driver may have been updated since the build.
  const auto built_by = std::ranges::find(job.entry.manifest.facts, Fact::About::driver, &Fact::about);
  if (built_by == job.entry.manifest.facts.end() || built_by->value != device.driver->build) return;
  try {
    job.entry.machine_code = machine_code_for(runtime.cl, device, job.entry, job.recipe);
  } catch (const GpuIsExclusive& reason) {
    return event.add_reason(fmt::format("it stays PTX: {}", reason.what()));
  } catch (const Error& reason) {
    event.add_reason(fmt::format("it stays PTX: {}", reason.what()));
  }
  job.entry.lowered = true;
  runtime.cache.store(job.entry, {}, event);
}

/// False if the device is not here.
bool carry_out(const Settings& settings, Job& job, Event& event) {
  if (job.task == Job::Task::add_launch_code) {
    BuildCache cache(settings);
    add_launch_code(cache, job, event);
    return true;
  }
  Runtime runtime(open_loader(), settings);
  const std::optional<Device> device = device_for(runtime, job.entry);
  if (!device) return false;
  if (job.task == Job::Task::store) complete(runtime, job, *device, event);
  if (job.task == Job::Task::add_machine_code) add_machine_code(runtime, job, *device, event);
  if (job.task == Job::Task::probe && !runtime.verdicts.known(*device))
    remember_verdict(runtime.cache.folder(), job.entry.key, probe(runtime, *device));
  return true;
}

}  // namespace

int run_job(const Settings& settings, const std::string& key) {
  alarm(longest_job_seconds);
  const CacheFolder cache(settings.cache_dir);
  const File file = File::open(job_path(cache, key), O_RDWR);
  if (!file || !file.lock(true) || file.status().st_nlink == 0) return 0;  // another worker has done it
  const Stopwatch stopwatch;
  auto job = unseal<Job>(file.read_all());
  Event event{.time = now_microseconds(),
              .application = job.entry.application,
              .label = job.entry.label,
              .device = job.entry.device,
              .step = job.entry.step,
              .outcome = Outcome::background,
              .key = key};
  try {
    if (!carry_out(settings, job, event)) return job_left;
  } catch (const Error& error) {
    event.add_error(fmt::format("not stored: {}", error.what()));
  }
  event.microseconds = stopwatch.microseconds();
  append_event(cache, event);
  retire_job(cache, key, file.status());
  return 0;
}

void serve_probe(const Settings& settings) {
  serve_requests([&](std::string_view request) {
    Runtime runtime(open_loader(), settings);
    const std::optional<Device> device = device_for(runtime, unpack<Job>(request).entry);
    return pack(device ? probe(runtime, *device) : Verdict{"the probe does not find the device"});
  });
}

}  // namespace clkiln
