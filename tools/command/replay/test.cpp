#include "instruments/debugger/report.h"
#include "runtime/support/os/streams.h"
#include "tools/command/output.h"
#include "tools/command/replay/common_options.h"
#include "tools/command/replay/junit.h"
#include "tools/command/replay/verdicts.h"
#include "tools/lib/replay/accepting.h"

namespace clkiln {
namespace {

struct TestOptions : CommonOptions {
  Strings folders;
  std::string junit_file;
  /// Negative if times do not count.
  double most_slowdown = -1;
  bool accepts = false;
};

/// One capture on one device.
class CaptureTest {
 public:
  CaptureTest(const TestOptions& given, const Experiment::Setup& setup)
      : given_(given), capture_(setup.capture), experiment_(setup) {
    if (given.takes_tree_for(capture_)) working_copy_.emplace(capture_, given.source_tree);
    if (working_copy_ && working_copy_->is_changed())
      trials_.push_back({"the working tree", {.program = working_copy_->write_for_building()}});
    experiment_.check(trials_);
  }

  /// Returns whether that has changed the capture. What does not run, or writes past an end, is never accepted.
  bool accept() const;
  void judge(TestResult& result);

 private:
  /// Empty unless it is too slow.
  std::string slowdown();

  const TestOptions& given_;
  const Capture& capture_;
  Experiment experiment_;
  std::optional<WorkingCopy> working_copy_;
  /// The last is the one that counts.
  std::vector<Trial> trials_{{"the captured source"}};
};

bool CaptureTest::accept() const {
  const Trial& trial = trials_.back();
  const bool is_edited = trials_.size() > 1;
  if (trial.report.ending != ReplayReport::Ending::ran ||
      std::ranges::any_of(trial.report.outputs, &Output::is_overrun) || (trial.is_right() && !is_edited))
    return false;
  Contents contents = read_contents(capture_);
  if (!trial.is_right()) {
    Strings outputs = experiment_.outputs_of(trial.variant);
    for (size_t index = 0; index < outputs.size(); ++index) contents.after[index].bytes = std::move(outputs[index]);
  }
  // Tolerances that were given only for this run stay out of it.
  rewrite_capture(read_capture(capture_.folder), contents, is_edited ? &working_copy_.value() : nullptr);
  return true;
}

std::string CaptureTest::slowdown() {
  TimeChange change;
  // A host may be busy for a moment, so it takes two series of rounds to fail.
  for (int series = 0; series < 2; ++series) {
    for (Trial& trial : trials_) trial.times.clear();
    experiment_.time(trials_, 0, 200ms);
    change = change_between(trials_[0].times, trials_[1].times);
    if (!change.is_clear || 100 * (change.ratio - 1) <= given_.most_slowdown) return {};
  }
  return fmt::format("{:.0f} % slower: {} against {}", 100 * (change.ratio - 1), words_for_time(trials_[1].times),
                     words_for_time(trials_[0].times));
}

void CaptureTest::judge(TestResult& result) {
  const Trial& trial = trials_.back();
  const bool is_timed = trials_.size() > 1 && given_.most_slowdown >= 0 && trial.is_right();
  const std::string too_slow = is_timed ? slowdown() : "";
  result.has_passed = trial.is_right() && too_slow.empty();
  if (!trial.is_right()) {
    result.remark = reason_against(capture_, trial.report);
    const bool says_more = trial.report.differs() || trial.report.ending == ReplayReport::Ending::build_failed;
    result.details = (says_more ? details_of(capture_, trial.name, trial.report) : "") + printing_of({{"", {trial}}});
    if (trials_.size() > 1 && !trials_[0].is_right()) result.details += "the captured source fails here too\n";
  } else if (!too_slow.empty()) {
    result.remark = too_slow;
  } else if (!working_copy_) {
    result.remark = "as captured, with no file of a source tree";
  }
}

class TestRun {
 public:
  TestRun(const TestOptions& given, const Settings& settings)
      : given_(given),
        settings_(settings),
        variables_(variables_for_replay(settings)),
        timeout_(given.timeout_or(1min)) {}

  void test(const std::string& folder);
  /// Returns the exit status.
  int end() const;

 private:
  Capture capture_in(const std::string& folder);
  void test_on(ReplayDevice device, bool accepts, Capture& capture, TestResult& result);
  /// Adds the result that `work` has filled in, or one for its Error. Without a device it adds only such a failure.
  void attempt(const std::string& name, const std::string& device, const std::function<void(TestResult&)>& work);

  const TestOptions& given_;
  const Settings& settings_;
  /// From before any driver was loaded.
  const Strings variables_;
  const Duration timeout_;
  /// One for each device, with its variables.
  std::map<std::string, Replayer> workers_;
  std::vector<TestResult> results_;
  /// The outputs that options name, and that no capture has had so far.
  std::optional<Strings> unknown_outputs_;
};

Capture TestRun::capture_in(const std::string& folder) {
  Capture capture = read_capture(folder);
  const Strings unknown = given_.apply_tolerances_to(capture);
  if (!unknown_outputs_) unknown_outputs_ = unknown;
  std::erase_if(*unknown_outputs_, [&](const std::string& name) { return std::ranges::count(unknown, name) == 0; });
  return capture;
}

void TestRun::test_on(ReplayDevice device, bool accepts, Capture& capture, TestResult& result) {
  add_captured_variables(capture, device);
  Replayer& worker =
      workers_.try_emplace(device.device.name + join(device.variables, "\n"), device.variables).first->second;
  const Experiment::Setup setup{capture, device, worker, timeout_};
  std::optional<CaptureTest> test(std::in_place, given_, setup);
  const bool is_accepted = accepts && test->accept();
  if (is_accepted) {
    capture = capture_in(capture.folder);
    test.emplace(given_, setup);
  }
  test->judge(result);
  if (is_accepted && result.has_passed) result.remark = "accepted";
}

void TestRun::attempt(const std::string& name, const std::string& device,
                      const std::function<void(TestResult&)>& work) {
  const Stopwatch spent;
  TestResult result{name, device, true};
  try {
    work(result);
  } catch (const Error& error) {
    result = {name, device, false, error.what()};
  }
  if (device.empty() && result.has_passed) return;
  result.time = spent.elapsed();
  const bool names_device = !device.empty() && !given_.devices.empty();
  fmt::print(
      "{:<7} {}\n", result.has_passed ? "ok" : "FAILED",
      printable(name + (names_device ? " on " + device : "") + (result.remark.empty() ? "" : ": " + result.remark)));
  for (const std::string& line : split(result.details, "\n")) fmt::print("        {}\n", line);
  std::ignore = std::fflush(stdout);
  results_.push_back(std::move(result));
}

void TestRun::test(const std::string& folder) {
  std::optional<Capture> capture;
  attempt(folder, "", [&](TestResult& /*result*/) { capture = capture_in(folder); });
  if (!capture) return;
  bool accepts = given_.accepts;
  for (const ReplayDevice& device : replay_devices(settings_, given_.devices, *capture, variables_)) {
    attempt(folder, device.device.name, [&](TestResult& result) { test_on(device, accepts, *capture, result); });
    accepts = false;  // the further devices must agree with the first
  }
}

int TestRun::end() const {
  const auto failed = std::ranges::count(results_, false, &TestResult::has_passed);
  fmt::print("{} passed, {} failed\n", std::ssize(results_) - failed, failed);
  for (const std::string& name : unknown_outputs_.value_or(Strings())) warn("no capture has an argument " + name);
  if (!given_.junit_file.empty()) write_output(given_.junit_file, as_junit(results_));
  return failed > 0 ? 1 : 0;
}

int test_captures(const TestOptions& given, const Settings& settings) {
  Strings captures;
  for (const std::string& folder : given.folders) {
    const Strings found = captures_below(folder);
    if (found.empty()) fail("{}: there is no capture in it; `clkiln run --capture '*' -- APP` makes some", folder);
    captures.insert(captures.end(), found.begin(), found.end());
  }
  TestRun run(given, settings);
  for (const std::string& folder : captures) run.test(folder);
  return run.end();
}

}  // namespace

Work test_command(CLI::App& app) {
  const auto given = std::make_shared<TestOptions>();
  app.add_option("folders", given->folders, "Each launch that `run --capture` has saved in or below these is a test")
      ->required()
      ->check(not_empty);
  given->declare(app, "1min");
  app.add_option("--max-slowdown", given->most_slowdown,
                 "Fail a kernel that is slower than its captured source by more")
      ->type_name("PERCENT")
      ->transform([](const std::string& text) { return text.substr(0, text.find('%')); })
      ->check(not_negative);
  app.add_flag("--accept", given->accepts, "Take the working tree's source and outputs as right from now on");
  app.add_option("--junit", given->junit_file, "Write the results to this file too, as JUnit's XML")
      ->type_name("FILE")
      ->check(not_empty);
  return [given](const Settings& settings, const Strings&) { return test_captures(*given, settings); };
}

}  // namespace clkiln
