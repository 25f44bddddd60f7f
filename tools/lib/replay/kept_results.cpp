#include "tools/lib/replay/kept_results.h"

#include "runtime/drivers/variables.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/source_digest.h"

namespace clkiln {
namespace {

struct SweepRecord {
  static constexpr std::string_view kind = "SWEE";
  std::string identity;
  std::vector<Trial> trials;
  CLKILN_FIELDS(identity, trials)
};

std::string identity_of(const Experiment::Setup& setup, const std::vector<Trial>& trials, const std::string& sources) {
  const Capture& capture = setup.capture;
  const Driver& driver = *setup.device.device.driver;
  Packer all;
  all(std::string(source_digest()), driver.build, code_variables(driver.row->environment, setup.device.variables),
      sources, setup.timeout);
  Strings files = capture.program_files();
  files.emplace_back(launch_file);
  for (const CapturedArgument& argument : capture.arguments) {
    all(argument.rule);
    if (argument.has_content()) files.insert(files.end(), {argument.before, argument.after});
  }
  for (const std::string& name : files) all(status_of(capture.path_of(name)).value_or(FileStatus()).version());
  for (const Trial& trial : trials) {
    Variant variant = trial.variant;
    variant.program.clear();  // each command has its own
    all(trial.name, variant);
  }
  return digest(all.bytes);
}

}  // namespace

KeptResults::KeptResults(const Experiment::Setup& setup, const std::vector<Trial>& trials, const std::string& sources)
    : path_(path_from(setup.capture.folder, ".sweep-" + digest(setup.device.device.identity).substr(0, 16))),
      identity_(identity_of(setup, trials, sources)) {}

size_t KeptResults::fill(std::vector<Trial>& trials) const {
  std::optional<SweepRecord> kept = read_record<SweepRecord>(path_);
  if (!kept || kept->identity != identity_ || kept->trials.size() != trials.size()) return 0;
  for (size_t index = 0; index < trials.size(); ++index) kept->trials[index].variant = trials[index].variant;
  trials = kept->trials;
  return std::count_if(trials.begin() + 1, trials.end(), std::mem_fn(&Trial::is_checked));
}

void KeptResults::keep(const std::vector<Trial>& trials) {
  if (has_failed_) return;
  SweepRecord record{identity_, trials};
  for (Trial& trial : record.trials) trial.report.printed.clear();
  try {
    replace_file(path_, seal(record));
  } catch (const SystemError& error) {
    warn(fmt::format("the sweep could not go on after an interruption: {}", error.what()));
    has_failed_ = true;
  }
}

}  // namespace clkiln
