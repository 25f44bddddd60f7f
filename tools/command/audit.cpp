#include "tools/lib/checks/audit.h"

#include <set>

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

std::vector<AuditCase> recorded_cases(const CacheFolder& cache) {
  std::vector<AuditCase> cases;
  std::set<std::string> seen;
  for (const StoredFile& file : stored_files(cache, Part::recipes)) {
    const auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, file.key));
    if (stored && seen.insert(stored->recipe.digest).second)
      cases.push_back({fmt::format("{} of {}", stored->recipe.label(), stored->owner.application), stored->recipe});
  }
  if (cases.empty()) fail("{} holds no recipes", cache.root());
  return cases;
}

}  // namespace

Work audit_command(CLI::App& app) {
  struct Options {
    std::string wanted;
    double count = 100;
    double seed = 1;
    bool recorded = false;
    bool verbose = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("--device", given->wanted, "cpu, gpu, or a part of a device's or platform's name (all)");
  app.add_option("-n,--cases", given->count, "How many random builds (100)")->check(not_negative)->type_name("N");
  app.add_option("--seed", given->seed, "The seed of the first; each further one takes the next (1)")
      ->check(not_negative)
      ->type_name("N");
  app.add_flag("--recorded", given->recorded, "Take the builds that the cache has recorded instead");
  app.add_flag("-v,--verbose", given->verbose, "Show each build's options and source, and why any is bypassed");
  return [given](const Settings& settings, const Strings&) {
    if (given->count < 1) throw UsageError("--cases must be at least 1");
    std::vector<AuditCase> cases = given->recorded ? recorded_cases(open_cache(settings)) : std::vector<AuditCase>();
    while (!given->recorded && cases.size() < static_cast<size_t>(given->count))
      cases.push_back(random_audit_case(static_cast<uint64_t>(given->seed) + cases.size()));
    for (size_t i = 0; given->verbose && i < cases.size(); ++i) {
      fmt::print("{}: options {}, source {}\n", printable(cases[i].name), c_quoted(cases[i].recipe.options),
                 c_quoted(cases[i].recipe.text()));
    }
    bool clean = true;
    for (const Subject& subject : find_subjects(settings.cache_dir, given->wanted, environment())) {
      const Audit result = audit(subject, cases);
      for (const std::string& line : given->verbose ? result.bypassed : Strings()) fmt::print("bypassed {}\n", line);
      for (const auto& [what, where] : result.findings) fmt::print("{} is not in the key ({})\n", what, where);
      fmt::print("{}: {} compiled, reading {} headers; {} bypassed, {} crashed the driver; {} findings\n",
                 printable(subject.device.name), result.compiled, result.headers, result.bypassed.size(),
                 result.crashed, result.findings.size());
      clean = clean && result.findings.empty();
    }
    return clean ? 0 : 1;
  };
}

}  // namespace clkiln
