#include "runtime/pipeline/full_binary.h"

#include "runtime/pipeline/launch_queue.h"

namespace clkiln {
namespace {

DriverFiles work_off(const LaunchQueue& queue, const std::vector<Strings>& groups, Duration patience) {
  DriverFiles files;
  std::vector<Strings> of_others;
  for (const Strings& group : groups) {
    std::optional<DriverFiles> made = queue.try_group(group);
    if (made)
      std::ranges::move(*made, std::back_inserter(files));
    else
      of_others.push_back(group);
  }
  for (const Strings& group : of_others)
    std::ranges::move(queue.finish_group(group, patience), std::back_inserter(files));
  return files;
}

}  // namespace

Event FullBinary::new_event() const {
  const Entry& lean = *origin_.lean;
  return {now(), runtime_.owner.application, lean.label, lean.device, lean.step, Outcome::background};
}

DriverFiles FullBinary::compile(const Strings& launches) const {
  const Entry& lean = *origin_.lean;
  const Driver& driver = *origin_.device.driver;
  const EntryFinisher& finisher = *driver.row->finisher;
  const LeanProgram program{runtime_.cl, origin_.context, origin_.device.id, lean.binary,
                            origin_.recipe->options_pointer()};
  const unsigned workers = origin_.may_be_shared_out ? workers_beside_thread(launches.size() - 1) : 0;
  const std::vector<Strings> groups = groups_of(launches, workers + 1);
  runtime_.side_builds.offer({lean.key, origin_.device.identity, origin_.recipe->options, groups}, driver, workers);
  const LaunchQueue queue{finisher, program, *origin_.shelf, runtime_.cache.folder(), lean.key};
  DriverFiles files = origin_.may_be_shared_out ? work_off(queue, groups, runtime_.settings.claim_timeout)
                                                : compile_onto_shelf(finisher, program, launches, *origin_.shelf);
  Strings kernels;
  for (const std::string& launch : launches) kernels.push_back(folder_of(launch));
  Event event = new_event();
  event.add_reason(fmt::format("{} of {} kernels compiled for its binary: {}", launches.size(),
                               finisher.generic_launches(lean.binary).size(), first_few(kernels)));
  runtime_.note(event);
  return files;
}

const std::string& FullBinary::bytes() {
  std::call_once(made_, [this] {
    const Driver& driver = *origin_.device.driver;
    try {
      bytes_ = driver.row->finisher->full_binary(origin_.lean->binary, *origin_.shelf, driver.search.source_folder,
                                                 [this](const Strings& launches) { return compile(launches); });
    } catch (const Error& error) {
      bytes_ = origin_.lean->binary;
      Event event = new_event();
      event.add_error(fmt::format("the application's binary lacks code for launches of any shape: {}", error.what()));
      runtime_.note(event);
    }
  });
  return bytes_;
}

}  // namespace clkiln
