#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/command/subcommand.h"
#include "tools/lib/checks/comparison.h"
#include "tools/lib/checks/scenarios.h"
#include "tools/lib/machine/layer_environment.h"

namespace clkiln {
namespace {

/// How many cases share their processes and their cache.
constexpr size_t batch_size = 500;

Script script_in(const std::string& path) {
  const std::string text = read_file(path);
  try {
    return read_script(text);
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

/// Adds to `total`, and tells of each difference. Only the first is shrunk, since that takes long.
void compare_and_tell(const Tester& tester, const Script& script, Duration patience, Comparison& total) {
  const Comparison result = tester.compare(script);
  for (const Difference& difference : result.differences) {
    fmt::print("case {} differs {}\n", difference.name, difference.description);
    std::fflush(stdout);
    if (total.differences.empty() && patience > 0s) {
      const Script shortest = tester.shrink(script, difference.name, patience);
      fmt::print("{}\n{}\n", shortest.empty() ? "It did not differ a second time." : "This script shows it:",
                 script_text(shortest));
    }
    total.differences.push_back(difference);
  }
  for (const std::string& error : result.errors) fmt::print("an error was counted: {}\n", printable(error));
  total.cases += result.cases;
  total.cut_short += result.cut_short;
  total.unsteady += result.unsteady;
  total.counters.hits += result.counters.hits + result.counters.reused;
  total.counters.misses += result.counters.misses;
  total.counters.bypassed += result.counters.bypassed;
  total.counters.errors += result.counters.errors;
}

}  // namespace

Work compare_command(CLI::App& app) {
  struct Options {
    std::string file;
    std::string wanted;
    double count = 20;
    double seed = 1;
    double patience = 120;
    double edits = 0;
    Strings sources;
    bool print = false;

    Script random_cases(uint64_t first, size_t size, const Subject& subject) const {
      const DriverRow& row = *subject.device.driver->row;
      if (edits == 0) return random_script(first, size, row);
      EditPlan plan{static_cast<size_t>(edits)};
      std::ranges::transform(sources, std::back_inserter(plan.programs), texts_of_file);
      return script_with_edits(first, size, plan, row);
    }
  };
  const auto given = std::make_shared<Options>();
  app.add_option("script", given->file, "Play this script instead of random ones");
  app.add_option("--device", given->wanted, "cpu, gpu, or a part of a device's or platform's name (all)");
  app.add_option("-n,--cases", given->count, "How many random cases (20)")->check(not_negative)->type_name("N");
  app.add_option("--seed", given->seed, "The seed of the first; each further one takes the next (1)")
      ->check(not_negative)
      ->type_name("N");
  auto* edits = app.add_option("--edits", given->edits, "Make each case a program and so many random edits of it")
                    ->check(not_negative)
                    ->type_name("N");
  app.add_option("--source", given->sources, "Edit these kernel files in turn, and compare their code")
      ->needs(edits)
      ->type_name("FILE");
  app.add_option("--shrink", given->patience, "Seconds to spend on shortening a failed case (120)")
      ->check(not_negative)
      ->type_name("N");
  app.add_flag("--print", given->print, "Print the random script instead of playing it");
  return [given](const Settings& settings, const Strings&) {
    if (given->count < 1) throw UsageError("--cases must be at least 1");
    const Script script = given->file.empty() ? Script() : script_in(given->file);
    const Strings under_the_layer = layer_variables(settings);
    bool same = true;
    for (const Subject& subject : find_subjects(settings.cache_dir, given->wanted, environment())) {
      if (given->print) {
        fmt::print("{}", script_text(given->random_cases(static_cast<uint64_t>(given->seed),
                                                         static_cast<size_t>(given->count), subject)));
        break;
      }
      const Tester tester(subject, under_the_layer);
      Comparison total;
      const Duration time = duration_of_seconds(given->patience);
      if (!given->file.empty()) compare_and_tell(tester, script, time, total);
      while (given->file.empty() && total.cases < static_cast<size_t>(given->count)) {
        const size_t size = std::min(batch_size, static_cast<size_t>(given->count) - total.cases);
        const uint64_t first = static_cast<uint64_t>(given->seed) + total.cases;
        compare_and_tell(tester, given->random_cases(first, size, subject), time, total);
      }
      fmt::print(
          "{}: {} cases, with {} hits, {} misses, {} bypasses and {} errors; the bare driver crashed in {} and "
          "was unsteady in {}; {} differ\n",
          printable(subject.device.name), total.cases, total.counters.hits, total.counters.misses,
          total.counters.bypassed, total.counters.errors, total.cut_short, total.unsteady, total.differences.size());
      const bool saw_too_little = total.cases >= 10 && 2 * total.cut_short > total.cases;
      if (saw_too_little) warn("the bare driver crashed in most cases, so this comparison shows nothing");
      same = same && total.differences.empty() && !saw_too_little;
    }
    return same ? 0 : 1;
  };
}

}  // namespace clkiln
