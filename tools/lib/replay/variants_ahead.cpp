#include "tools/lib/replay/variants_ahead.h"

#include "runtime/cache/worker_process.h"
#include "runtime/compiler_interface/probes.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

void build_variants_ahead(const Settings& settings, const Experiment& experiment, const std::vector<Trial>& trials) {
  const Device& device = experiment.device.device;
  if (!device.driver->row->costs.costly_context || trials.size() <= 2 || settings.compiler == CompilerChoice::driver ||
      !may_change_cache(settings) || !CacheFolder(settings.cache_dir).prepare().empty())
    return;
  Scheduler scheduler(settings, experiment.most_workers);
  for (const Trial& trial : trials) {
    AheadTask task{.devices = {description_of(open_loader(), device)}, .application = replay_label};
    task.step.recipe = recipe_of(experiment.capture, trial.variant);
    const Owner owner{replay_label, name_of(worker_path())};
    if (!policy_for(settings, rule_subject(owner, {device.name}, task.step.recipe)).stores()) continue;
    scheduler.add(make_job("", std::move(task), environment_of(*device.driver), {}), [](const JobReport&) {});
  }
  scheduler.on_progress = experiment.on_checking;
  std::ignore = scheduler.run_for(experiment.timeout * (1 + trials.size() / experiment.most_workers));
}

}  // namespace clkiln
