#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"
#include "tools/command/progress.h"
#include "tools/command/replay_report.h"
#include "tools/command/subcommand.h"
#include "tools/lib/replay/sweep.h"
#include "tools/lib/replay/tuned_macros.h"
#include "tools/lib/replay/variants_ahead.h"

namespace clkiln {
namespace {

struct ReplayOptions {
  std::string folder;
  Strings devices;
  std::string source;
  std::string options;
  std::string local;
  Strings sweep;
  Tolerance tolerance;
  std::string timeout;
  double jobs = allowed_cores();
  double rounds = 0;
  bool check = false;
  bool json = false;
  bool has_variant = false;
};

/// The first is the original.
std::vector<Trial> trials_for(const ReplayOptions& given, const Capture& capture) {
  std::vector<Trial> trials{{"original"}};
  if (!given.has_variant) return trials;
  const Variant base{given.source.empty() ? "" : absolute_path(given.source), given.options};
  recipe_of(capture, base);  // for its complaints, which every variant would repeat
  try {
    if (has_unbalanced_quote(given.options)) fail("--options: a quote is not closed");
    std::ranges::move(trials_of_grid(base, given.local, given.sweep, capture.shape.global.size()),
                      std::back_inserter(trials));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  for (const std::string& doubt : doubts_about_macros(capture, base.source, trials.back().variant.options)) warn(doubt);
  if (given.rounds > 0 && given.rounds < fewest_rounds_for_a_verdict)
    warn(fmt::format("with fewer than {} rounds, no difference in time can be clear", fewest_rounds_for_a_verdict));
  return trials;
}

Duration timeout_of(const ReplayOptions& given, Duration usual) {
  return given.timeout.empty() ? usual : parsed(parse_duration, "--timeout ", given.timeout);
}

int check_accesses(const ReplayOptions& given, const Capture& capture, const Variant& variant) {
  const CheckedReplay checked = replay_under_oclgrind(capture, variant, given.tolerance, timeout_of(given, 30min));
  fmt::print("{}", given.json ? json_text(findings_as_json(checked)) : findings_as_text(checked));
  return checked.findings.empty() && checked.report.ending == ReplayReport::Ending::ran ? 0 : 1;
}

/// A grid may hold variants that cannot run.
bool has_passed(const DeviceTrials& one, bool is_sweep) {
  const auto is_right = [](const Trial& trial) { return trial.report.is_right(); };
  if (!is_sweep) return std::ranges::all_of(one.trials, is_right);
  return std::any_of(one.trials.begin() + 1, one.trials.end(), is_right) &&
         std::ranges::none_of(one.trials, [](const Trial& trial) { return trial.report.differs(); });
}

int replay_capture(const ReplayOptions& given, const Settings& settings) {
  if (given.jobs < 1) throw UsageError("-j must be at least 1");
  const Capture capture = read_capture(given.folder);
  if (const Contents contents = read_contents(capture);
      std::ranges::equal(contents.before, contents.after, {}, &TypedArray::bytes, &TypedArray::bytes))
    warn(
        "the captured launch has changed nothing, so a kernel that does nothing would pass too; --capture-launch picks "
        "another");
  recipe_of(capture, {});
  const std::vector<Trial> trials = trials_for(given, capture);
  if (given.check) return check_accesses(given, capture, trials.back().variant);
  const bool is_sweep = !given.sweep.empty();
  std::vector<DeviceTrials> all;
  for (const ReplayDevice& device : replay_devices(settings, given.devices, capture, variables_for_replay(settings))) {
    const Experiment experiment{capture,
                                device,
                                given.tolerance,
                                timeout_of(given, is_sweep ? 1min : 10min),
                                static_cast<unsigned>(given.jobs),
                                static_cast<size_t>(given.rounds),
                                progress_bar("building and checking"),
                                progress_bar("timing")};
    const std::jthread builders = build_variants_ahead(settings, experiment, trials);
    experiment.run(all.emplace_back(DeviceTrials{device.device.name, trials}).trials);
  }
  if (given.json) {
    fmt::print("{}", json_text(trials_as_json(capture, all)));
  } else {
    fmt::print("{} of {}, launched as {}\n", printable(capture.kernel), printable(capture.application),
               capture.shape.text());
    if (!is_sweep) fmt::print("{}", side_by_side(capture, all));
    for (const DeviceTrials& one : is_sweep ? all : std::vector<DeviceTrials>())
      fmt::print("{}", ranking(capture, one));
  }
  if (capture.has_program_variables && all[0].trials[0].report.differs())
    warn("the program has variables of its own, and what earlier launches left in those was not captured");
  return std::ranges::all_of(all, [&](const DeviceTrials& one) { return has_passed(one, is_sweep); }) ? 0 : 1;
}

}  // namespace

Work replay_command(CLI::App& app) {
  const auto given = std::make_shared<ReplayOptions>();
  app.add_option("folder", given->folder,
                 "A launch that `run --capture` has saved. Its kernel will run: take it only from where you would take "
                 "a program")
      ->required();
  app.add_option("--device", given->devices,
                 "cpu, gpu, a part of a device's or platform's name, or all; it can be repeated (the captured one)")
      ->allow_extra_args(false);
  const std::array changes{app.add_option("--source", given->source, "Try this file in place of the kernel's source")
                               ->type_name("FILE")
                               ->check(not_empty),
                           app.add_option("--options", given->options, "Try these further build options"),
                           app.add_option("--local", given->local,
                                          "Try this work-group size, such as 16x8; in a sweep its parts may be macros"),
                           app.add_option("--sweep", given->sweep,
                                          "Try a grid, with an axis such as TILE=8,16 or N=1..10 or local=8x8,16x4 or "
                                          "options=,-cl-mad-enable; it can be repeated")
                               ->allow_extra_args(false)};
  app.add_option("--ulp", given->tolerance.ulp, "Take floating-point numbers within so many ULP for equal")
      ->check(not_negative);
  app.add_option("--relative", given->tolerance.relative, "The same for this relative error")->check(not_negative);
  app.add_option("--absolute", given->tolerance.absolute, "The same for this absolute error, also for integers")
      ->check(not_negative);
  app.add_option("--rounds", given->rounds, "How often to time each (what fits into a few seconds)")
      ->check(not_negative)
      ->type_name("N");
  app.add_option("--timeout", given->timeout,
                 "For one variant's build and runs (10min, in a sweep 1min, and 30min with --check)");
  app.add_option("-j,--jobs", given->jobs, "How many variants to build at once (the allowed cores)")
      ->check(not_negative)
      ->type_name("N");
  app.add_flag("--check", given->check, "Run it under Oclgrind, which finds accesses out of bounds and data races")
      ->excludes("--sweep", "--device");
  app.add_flag("--json", given->json, "Print JSON");
  return [given, changes](const Settings& settings, const Strings&) {
    given->has_variant = std::ranges::any_of(changes, [](const CLI::Option* option) { return option->count() > 0; });
    return replay_capture(*given, settings);
  };
}

}  // namespace clkiln
