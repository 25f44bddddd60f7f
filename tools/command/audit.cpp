#include "tools/checks/audit.h"

#include <set>

#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/system.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

std::vector<AuditCase> recorded_cases(const CacheFolder& cache) {
  std::vector<AuditCase> cases;
  std::set<std::string> seen;
  for (const StoredFile& file : stored_files(cache, "recipes")) {
    const auto stored = read_record<StoredRecipe>(cache.path_of_key("recipes", file.key));
    if (stored && seen.insert(stored->recipe.digest).second)
      cases.push_back({fmt::format("{} of {}", stored->recipe.label(), stored->application), stored->recipe});
  }
  if (cases.empty()) fail("{} holds no recipes", cache.root());
  return cases;
}

}  // namespace

Work audit_command(Arguments& arguments) {
  const std::string& wanted = arguments.text("--device", "cpu, gpu, or a part of a device's or platform's name (all)");
  const double& count = arguments.number("-n,--cases", "How many random builds (100)", 100);
  const double& seed = arguments.number("--seed", "The seed of the first; each further one takes the next (1)", 1);
  const bool& recorded = arguments.flag("--recorded", "Take the builds that the cache has recorded instead");
  const bool& verbose = arguments.flag("-v,--verbose", "Show each build's options and source, and why any is bypassed");
  return [&](const Settings& settings) {
    if (count < 1) throw UsageError("--cases must be at least 1");
    std::vector<AuditCase> cases = recorded ? recorded_cases(open_cache(settings)) : std::vector<AuditCase>();
    while (!recorded && cases.size() < static_cast<size_t>(count))
      cases.push_back(random_audit_case(static_cast<uint64_t>(seed) + cases.size()));
    for (size_t i = 0; verbose && i < cases.size(); ++i) {
      fmt::print("{}: options {}, source {}\n", printable(cases[i].name), c_quoted(cases[i].recipe.options),
                 c_quoted(cases[i].recipe.text()));
    }
    bool clean = true;
    for (const Subject& subject : find_subjects(settings.cache_dir, wanted, environment())) {
      const Audit result = audit(subject, cases);
      for (const std::string& line : verbose ? result.bypassed : Strings()) fmt::print("bypassed {}\n", line);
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
