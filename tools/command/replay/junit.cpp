#include "tools/command/replay/junit.h"

#include <algorithm>

#include "tools/command/output.h"

namespace clkiln {
namespace {

std::string lines_as_xml(const std::string& text) {
  std::string xml;
  for (const std::string& line : split(text, "\n")) xml += replace_all(as_html(line), ">", "&gt;") + "\n";
  return xml;
}

}  // namespace

std::string as_junit(const std::vector<TestResult>& results) {
  std::string cases;
  for (const TestResult& result : results) {
    const std::string failure =
        fmt::format("<failure message=\"{}\">{}</failure>", as_html(result.remark), lines_as_xml(result.details));
    cases += fmt::format("<testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                         as_html(result.device.empty() ? "clkiln" : result.device), as_html(result.name),
                         std::chrono::duration<double>(result.time).count(), result.has_passed ? "" : failure);
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="clkiln" tests="{}" failures="{}" errors="0">
{}</testsuite>
</testsuites>
)",
                     results.size(), std::ranges::count(results, false, &TestResult::has_passed), cases);
}

}  // namespace clkiln
