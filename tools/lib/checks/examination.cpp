#include "tools/lib/checks/examination.h"

#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/audit.h"
#include "tools/lib/checks/comparison.h"
#include "tools/lib/checks/scenarios.h"

namespace clkiln {
namespace {

void sort_findings(const Subject& subject, const Audit& audited, Examination& result) {
  const bool untried = subject.device.driver->row->untried;
  for (const auto& [what, where] : audited.findings) {
    const std::string name = what.substr(what.find(' ') + 1);
    const bool is_variable = what.starts_with("variable ");
    // The audit calls the folders of its own cases @ and /scratch.
    const bool installed =
        !is_variable && name.starts_with('/') && !contains(name, "@") && !matches_any({"/scratch/*", "/tree/*"}, name);
    const auto status = installed ? status_of(name) : std::nullopt;
    const bool holds_something =
        is_variable ? !value_in(subject.variables, name).empty() : status && status->is_regular;
    const bool describes_machine = matches_any({"/proc/*", "/sys/*", "/dev/*"}, name);
    if (!is_variable && (!installed || (untried && name.ends_with(".h")))) {
      result.faults.push_back(fmt::format("the compiler looks for a {}, which is not in the key", what));
    } else if (untried) {
      if (is_variable) result.proof.variables.push_back(name);
      if (!is_variable && !describes_machine && (!status || holds_something)) result.proof.files.push_back(name);
    } else if (holds_something && !describes_machine) {
      result.faults.push_back(fmt::format("the compiler reads the {}, which is not in the key", what));
    } else {
      result.remarks.push_back(name);
    }
  }
  result.proof.files.insert(result.proof.files.end(), audited.libraries.begin(), audited.libraries.end());
}

}  // namespace

Examination examine(const Subject& subject, const Strings& layer_variables) {
  const DriverRow& row = *subject.device.driver->row;
  // A row that nobody has run gets a longer look.
  const size_t builds = row.untried ? 200 : 20;
  const size_t cases = row.untried || !proof_for_own_files(subject.device).empty() ? 40 : 3;
  std::vector<AuditCase> audit_cases;
  while (audit_cases.size() < builds) audit_cases.push_back(random_audit_case(audit_cases.size() + 1));
  const Audit audited = audit(subject, audit_cases);
  const Comparison compared = Tester(subject, layer_variables).compare(random_script(1, cases, row));

  Examination result{fmt::format("{} builds audited, and {} random programs compared with the bare driver",
                                 audited.compiled, compared.cases)};
  sort_findings(subject, audited, result);
  if (audited.headers == 0) result.faults.emplace_back("the audit cannot see what the compiler reads");
  if (compared.counters.hits == 0) result.faults.emplace_back("no build hit");
  for (const Difference& difference : compared.differences)
    result.faults.push_back(fmt::format("case {} differs {}", difference.name, difference.description));
  return result;
}

}  // namespace clkiln
