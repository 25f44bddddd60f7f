#include "tools/lib/checks/doctor.h"

#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

void print_finding(const Finding& finding) {
  fmt::print("{:<7}{:<10}{}\n", finding.grade, finding.subject, printable(finding.text));
  if (!finding.advice.empty()) fmt::print("{:<17}-> {}\n", "", printable(finding.advice));
  std::fflush(stdout);
}

}  // namespace

Work doctor_command(CLI::App& app) {
  struct Options {
    bool quick = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--quick", given->quick, "Leave out the audit and the comparison with the bare driver");
  return [given](const Settings& settings, const Strings&) {
    return examine_machine(settings, given->quick, print_finding) ? 0 : 1;
  };
}

}  // namespace clkiln
