#include "tools/lib/replay/replayer.h"

#include "runtime/cache/worker_process.h"
#include "runtime/drivers/variables.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/subject.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/offline/harmless_recipe.h"
#include "tools/lib/os/interruption.h"

namespace clkiln {
namespace {

/// A capture may come from anywhere, and a variable can name a program to run or a file to write.
bool only_shapes_code(const EnvironmentRules& rules, const std::string& name, const std::string& value) {
  if (!is_named_variable(name) || code_variables(rules, {name + "=" + value}).empty() || value.empty() ||
      matches_any(rules.dump_variables, name) || contains(name, "PATH") || contains(value, "/"))
    return false;
  Recipe recipe{.options = matches_any(rules.option_variables, name) ? value : ""};
  try {
    make_harmless(recipe);
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace

void add_captured_variables(const Capture& capture, ReplayDevice& device) {
  const DriverRow& row = *device.device.driver->row;
  if (row.name != capture.driver) return;
  for (const std::string& entry : capture.variables) {
    const std::string name(variable_name(entry));
    const std::string value = value_in({entry}, name);
    const std::string own = value_in(device.variables, name);
    if (own.empty() && only_shapes_code(row.environment, name, value))
      assign(device.variables, name, value);
    else if (own.empty() || (own != value && !value.empty()))
      warn(fmt::format("{} was captured with {}, which is {} here", capture.kernel, entry,
                       own.empty() ? "not set" : own));
  }
}

Strings variables_for_replay(const Settings& settings) {
  Strings variables = environment();
  assign_all(variables, layer_variables(settings));
  assign_all(variables, {"CLKILN_REMOTE=off", "CLKILN_SOURCE_DIR=", "CLKILN_BUILD_AHEAD=off",
                         fmt::format("CLKILN_LABEL={}", replay_label)});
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

void Replayer::start(const ReplayOrder& order, Duration timeout) {
  if (!worker_)
    worker_ = std::make_unique<Helper>(Command{{worker_path(), "replay"}, variables_}, Helper::Kinship::child);
  worker_->send(pack(order));
  timeout_ = timeout;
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

ReplayReport Replayer::ask(const ReplayOrder& order, Duration timeout, const std::function<void()>& meanwhile) {
  stop_if_interrupted();
  start(order, timeout);
  while (time_left() > 0s && wait_until_readable({descriptor()}, 100ms).empty()) {
    stop_if_interrupted();
    meanwhile();
  }
  return take_report();
}

}  // namespace clkiln
