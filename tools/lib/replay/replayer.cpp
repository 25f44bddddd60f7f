#include "tools/lib/replay/replayer.h"

#include "runtime/cache/worker_process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/subject.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/loader.h"

namespace clkiln {

Strings variables_for_replay(const Settings& settings) {
  Strings variables = environment();
  assign_all(variables, layer_variables(settings));
  assign_all(variables, {"CLKILN_REMOTE=off", "CLKILN_BUILD_AHEAD=off", fmt::format("CLKILN_LABEL={}", replay_label)});
  return variables;
}

std::vector<ReplayDevice> replay_devices(const Settings& settings, const Strings& wanted, const Capture& capture,
                                         const Strings& variables) {
  std::vector<ReplayDevice> devices;
  for (const std::string& one : wanted.empty() ? Strings{"all"} : wanted) {
    for (const Subject& subject : find_subjects(settings.cache_dir, one == "all" ? "" : one, variables)) {
      const Device& device = subject.device;
      const auto memory = ask(open_loader().clGetDeviceInfo, CL_DEVICE_GLOBAL_MEM_SIZE, device.id).as<cl_ulong>();
      devices.push_back({device, subject.variables, memory});
    }
  }
  if (!wanted.empty()) return devices;
  const auto likeness = [&](const ReplayDevice& one) {
    return std::pair(one.device.driver->row->name == capture.driver, one.device.name == capture.device);
  };
  return {std::ranges::max(devices, {}, likeness)};
}

void Replayer::start(const ReplayOrder& order) {
  if (!worker_)
    worker_ = std::make_unique<Helper>(Command{{worker_path(), "replay"}, variables_}, Helper::Kinship::child);
  worker_->send(pack(order));
  since_start_ = Stopwatch();
}

ReplayReport Replayer::take_report() {
  using Ending = ReplayReport::Ending;
  const bool has_ended = !wait_until_readable({descriptor()}, 0s).empty();
  const std::optional<std::string> reply = has_ended ? worker_->receive() : std::nullopt;
  ReplayReport report = reply ? unpack<ReplayReport>(*reply) : ReplayReport();
  // A kernel that has failed or strayed may have damaged its process, or left its context of no further use.
  const bool is_suspect = report.ending == Ending::failed || std::ranges::any_of(report.outputs, &Output::is_overrun);
  if (reply && !is_suspect) return report;
  const int status = std::exchange(worker_, nullptr)->stop();
  if (reply) return report;
  if (!has_ended)
    return {Ending::hung, fmt::format("it has not ended within {}; see --timeout", readable_time(timeout_))};
  return {Ending::crashed, status > 128 ? fmt::format("it has crashed with signal {}", status - 128)
                                        : fmt::format("its process has ended with status {}", status)};
}

ReplayReport Replayer::ask(const ReplayOrder& order) {
  start(order);
  while (time_left() > 0s && wait_until_readable({descriptor()}, std::min<Duration>(time_left(), 1min)).empty())
    continue;
  return take_report();
}

}  // namespace clkiln
