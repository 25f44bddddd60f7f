#include <thread>

#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"
#include "tools/command/progress.h"
#include "tools/command/replay/common_options.h"
#include "tools/command/replay/verdicts.h"
#include "tools/lib/os/interruption.h"
#include "tools/lib/replay/contents.h"
#include "tools/lib/replay/kept_results.h"
#include "tools/lib/replay/sweep.h"
#include "tools/lib/replay/tree/working_copy.h"
#include "tools/lib/replay/tuned_macros.h"
#include "tools/lib/replay/variants_ahead.h"

namespace clkiln {
namespace {

struct ReplayOptions : CommonOptions {
  std::string folder;
  Grid grid;
  double jobs = allowed_cores();
  double rounds = 0;
  bool check = false;
  bool check_is_quick = false;
  bool finds_uninitialised = false;
  bool watch = false;
  bool json = false;
  bool has_variant = false;

  bool is_sweep() const { return !grid.axes.empty(); }
};

/// One capture, which `--watch` replays again and again.
class Replay {
 public:
  Replay(const ReplayOptions& given, const Settings& settings);

  /// Returns the exit status.
  int run();
  /// Of the files outside the capture that the variants take.
  std::string digest_of_sources() const;

 private:
  /// The first is the original.
  std::vector<Trial> trials_from(const Variant& base) const;
  int check_accesses(const Trial& trial) const;
  void run_on(const ReplayDevice& device, std::vector<Trial>& trials, std::list<KeptResults>& kept) const;
  void print(const std::vector<DeviceTrials>& all) const;
  bool has_passed(const DeviceTrials& one) const;

  const ReplayOptions& given_;
  const Settings& settings_;
  Capture capture_;
  bool has_changed_nothing_ = false;
  std::vector<ReplayDevice> devices_;
};

Replay::Replay(const ReplayOptions& given, const Settings& settings)
    : given_(given), settings_(settings), capture_(read_capture(given.folder)) {
  const Contents contents = read_contents(capture_);
  has_changed_nothing_ =
      std::ranges::equal(contents.before, contents.after, {}, &TypedArray::bytes, &TypedArray::bytes);
  recipe_of(capture_, {});  // for its complaints
  if (const Strings unknown = given.apply_tolerances_to(capture_); !unknown.empty())
    throw UsageError(fmt::format("{} has no argument {}", capture_.kernel, unknown[0]));
  if (given.watch && given.grid.base.source.empty() && !given.takes_tree_for(capture_))
    throw UsageError("--watch needs --source, or a launch that was captured with --source-tree");
  if (!given.check) devices_ = replay_devices(settings, given.devices, capture_, variables_for_replay(settings));
  for (ReplayDevice& device : devices_) add_captured_variables(capture_, device);
  catch_interruption();
}

std::string Replay::digest_of_sources() const {
  const std::string& source = given_.grid.base.source;
  return (given_.takes_tree_for(capture_) ? WorkingCopy(capture_, given_.source_tree).digest() : "") +
         (source.empty() ? "" : digest(read_file(source)));
}

std::vector<Trial> Replay::trials_from(const Variant& base) const {
  std::vector<Trial> trials{{"original"}};
  if (!given_.has_variant && base.program.empty()) return trials;
  recipe_of(capture_, base);  // for its complaints, which every variant would repeat
  Grid grid = given_.grid;
  grid.base = base;
  try {
    if (has_unbalanced_quote(base.options)) fail("--options: a quote is not closed");
    GridTrials found = trials_of_grid(grid, capture_);
    if (found.ruled_out > 0) warn(fmt::format("--only-if rules out {} of the variants", found.ruled_out));
    std::ranges::move(found.trials, std::back_inserter(trials));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const std::string expressions = join({grid.local, grid.global, join(grid.arguments, " ")}, " ");
  for (const std::string& doubt : doubts_about_macros(capture_, trials.back().variant, expressions)) warn(doubt);
  if (given_.rounds > 0 && given_.rounds < fewest_rounds_for_a_verdict)
    warn(fmt::format("with fewer than {} rounds, no difference in time can be clear", fewest_rounds_for_a_verdict));
  return trials;
}

int Replay::check_accesses(const Trial& trial) const {
  if (trial.is_checked) fail("{}", trial.report.trouble);
  const auto tell_of_wait = [](Duration expected) {
    if (expected > 10s)
      warn(fmt::format("this may take {}; --quick runs only the first and the last work-group",
                       readable_time(expected)));
  };
  const CheckedReplay checked =
      replay_under_oclgrind(capture_, trial.variant,
                            {given_.check_is_quick, given_.finds_uninitialised, given_.timeout_or(30min), tell_of_wait,
                             progress_bar("checking")});
  fmt::print("{}", given_.json ? json_text(findings_as_json(checked)) : findings_as_text(checked));
  return checked.findings.empty() && checked.report.ending == ReplayReport::Ending::ran ? 0 : 1;
}

void Replay::run_on(const ReplayDevice& device, std::vector<Trial>& trials, std::list<KeptResults>& kept) const {
  Replayer worker(device.variables);
  const Experiment::Setup setup{capture_, device, worker, given_.timeout_or(given_.is_sweep() ? 1min : 10min),
                                static_cast<unsigned>(given_.jobs)};
  if (given_.is_sweep()) {
    if (const size_t known = kept.emplace_back(setup, trials, digest_of_sources()).fill(trials); known > 0)
      warn(fmt::format("going on with the sweep, of whose {} variants {} are done", trials.size() - 1, known));
  }
  const auto progress = [&](const char* title) {
    return [&, bar = progress_bar(title)](size_t done, size_t total) {
      if (!kept.empty()) kept.back().keep(trials);
      bar(done, total);
    };
  };
  const std::jthread builders = build_variants_ahead(settings_, setup, trials);
  Experiment experiment(setup);
  experiment.check(trials, progress("building and checking"));
  if (has_changed_nothing_ && !experiment.has_spoiled_inputs())
    warn(
        "the captured launch has changed nothing, so a kernel that does nothing might pass too; --capture-launch picks "
        "another");
  const Duration time_to_spend = trials.size() == 1 ? 500ms : trials.size() == 2 ? 3s : 1s;
  experiment.time(trials, static_cast<size_t>(given_.rounds), time_to_spend, progress("timing"));
}

void Replay::print(const std::vector<DeviceTrials>& all) const {
  if (given_.json) {
    fmt::print("{}", json_text(trials_as_json(capture_, all)));
    return;
  }
  fmt::print("{}{} of {}, launched as {}\n", printing_of(all), printable(capture_.kernel),
             printable(capture_.application), capture_.shape.text());
  if (!given_.is_sweep()) {
    fmt::print("{}", side_by_side(capture_, all));
    return;
  }
  for (const DeviceTrials& one : all) fmt::print("{}", ranking(capture_, one));
}

/// A grid may hold variants that cannot run.
bool Replay::has_passed(const DeviceTrials& one) const {
  if (!given_.is_sweep()) return std::ranges::all_of(one.trials, &Trial::is_right);
  return std::any_of(one.trials.begin() + 1, one.trials.end(), std::mem_fn(&Trial::is_right)) &&
         std::ranges::none_of(one.trials, [](const Trial& trial) { return trial.report.differs(); });
}

int Replay::run() {
  Variant base = given_.grid.base;
  std::optional<WorkingCopy> working_copy;
  if (given_.takes_tree_for(capture_))
    base.program = working_copy.emplace(capture_, given_.source_tree).write_for_building();
  const std::vector<Trial> trials = trials_from(base);
  if (given_.check) return check_accesses(trials.back());
  std::vector<DeviceTrials> all;
  std::list<KeptResults> kept;
  try {
    for (const ReplayDevice& device : devices_)
      run_on(device, all.emplace_back(DeviceTrials{device.device.name, trials}).trials, kept);
  } catch (const Interruption&) {
    if (!given_.is_sweep()) throw;
    progress_bar("")(1, 1);
    print(all);
    warn("the sweep is interrupted, and the same command goes on from here");
    throw;
  }
  for (const KeptResults& one : kept) one.remove();
  print(all);
  if (capture_.has_program_variables && all[0].trials[0].report.differs())
    warn("the program has variables of its own, and what earlier launches left in those was not captured");
  return std::ranges::all_of(all, [&](const DeviceTrials& one) { return has_passed(one); }) ? 0 : 1;
}

/// A file may be missing or half written for a moment, so a change counts once it has lasted from one look to the next.
[[noreturn]] void replay_on_each_save(Replay& replay) {
  std::optional<std::string> replayed;
  std::optional<std::string> seen;
  for (;; std::this_thread::sleep_for(100ms)) {
    stop_if_interrupted();
    std::string state;
    try {
      state = replay.digest_of_sources();
    } catch (const Error& error) {
      state = error.what();
    }
    const bool has_lasted = state == seen;
    seen = state;
    if (!has_lasted || state == replayed) continue;
    replayed = state;
    try {
      replay.run();
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      warn(error.what());
    }
    std::ignore = std::fflush(stdout);
    warn("waiting for the next save");
  }
}

void declare_variant(CLI::App& app, Grid& grid) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false)->group("The variant");
  };
  add("--source", grid.base.source, "FILE", "Try this file in place of the kernel's source")->check(not_empty);
  add("--options", grid.base.options, "TEXT", "Try these further build options");
  add("--kernel", grid.base.kernel, "NAME", "Try this kernel of the program, which takes the same arguments");
  add("--local", grid.local, "EXPR", "Try this work-group size, such as 16x8 or TILE,TILE/2");
  add("--global", grid.global, "EXPR", "Try this global size, such as 4096/EACH or global0/2,global1");
  add("--arg", grid.arguments, "NAME=EXPR", "Try this value, or so many bytes of local memory, such as tile=4*local");
  add("--sweep", grid.axes, "AXIS",
      "Try a grid, with an axis such as TILE=8,16 or N=1..10 or local=8x8,16x4 or options=,-cl-mad-enable; it can be "
      "repeated");
  add("--only-if", grid.conditions, "EXPR", "Leave out the combinations for which this is false");
}

}  // namespace

Work replay_command(CLI::App& app) {
  const auto given = std::make_shared<ReplayOptions>();
  app.add_option("folder", given->folder,
                 "A launch that `run --capture` has saved. Its kernel will run: take it only from where you would take "
                 "a program")
      ->required();
  declare_variant(app, given->grid);
  given->declare(app, "10min, in a sweep 1min, and 30min with --check");
  app.add_option("--rounds", given->rounds, "How often to time each (what fits into a few seconds)")
      ->check(not_negative)
      ->type_name("N");
  app.add_option("-j,--jobs", given->jobs, "How many variants to build at once (the allowed cores)")
      ->check(not_negative)
      ->type_name("N");
  auto* check =
      app.add_flag("--check", given->check, "Run it under Oclgrind, which finds accesses out of bounds and data races")
          ->excludes("--sweep", "--device");
  app.add_flag("--quick", given->check_is_quick, "Check only the first and the last work-group")->needs(check);
  app.add_flag("--uninitialised,--uninitialized", given->finds_uninitialised, "Check for uninitialised values too")
      ->needs(check);
  app.add_flag("--watch", given->watch, "Replay again whenever the source or a file of the tree is saved");
  app.add_flag("--json", given->json, "Print JSON");
  return [&app, given](const Settings& settings, const Strings&) {
    if (given->jobs < 1) throw UsageError("-j must be at least 1");
    const auto changes = [](const CLI::Option* option) {
      return option->get_group() == "The variant" && !option->empty();
    };
    given->has_variant = std::ranges::any_of(app.get_options(), changes);
    if (std::string& source = given->grid.base.source; !source.empty()) source = absolute_path(source);
    try {
      Replay replay(*given, settings);
      if (given->watch) replay_on_each_save(replay);
      return replay.run();
    } catch (const Interruption& interruption) {
      return interruption.exit_status;
    }
  };
}

}  // namespace clkiln
