#include "tools/lib/replay/oclgrind.h"

#include "runtime/cache/worker_process.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/lib/inspection/outside_tool.h"
#include "tools/lib/replay/replayer.h"

namespace clkiln {
namespace {

std::string oclgrind_as_driver() {
  const std::string prefix = folder_of(folder_of(real_path(versions_of_tool("oclgrind", "oclgrind").at(0))));
  for (const char* folder : {"lib/oclgrind", "lib", "lib64", "lib/" CLKILN_LIBRARY_ARCHITECTURE}) {
    if (std::string path = fmt::format("{}/{}/liboclgrind-rt-icd.so", prefix, folder); exists(path)) return path;
  }
  fail("Oclgrind in {} has no liboclgrind-rt-icd.so", prefix);
}

/// A message starts in the first column, and goes on in indented lines such as "At line 3 (column 9) of k.cl:".
std::vector<KernelFault> findings_in(const std::string& log) {
  std::vector<KernelFault> all;
  for (const std::string& line : split(log, "\n")) {
    const std::string_view text = trim(line);
    if (!text.empty() && line[0] != '\t' && line[0] != ' ') all.push_back({line.substr(0, line.find(" at ")), {}, 1});
    if (all.empty() || !matches("At line * of *:", text)) continue;
    const std::string_view file = text.substr(text.find(" of ") + 4);
    all.back().places.push_back(fmt::format("{}{}", file, split(text, " ").at(2)));
  }
  std::vector<KernelFault> findings;
  for (KernelFault& one : all) {
    if (contains(one.what, "suppressing further errors")) continue;
    const auto same = std::ranges::find_if(
        findings, [&](const KernelFault& other) { return other.what == one.what && other.places == one.places; });
    if (same != findings.end())
      ++same->count;
    else
      findings.push_back(std::move(one));
  }
  return findings;
}

}  // namespace

CheckedReplay replay_under_oclgrind(const Capture& capture, const Variant& variant, const Tolerance& tolerance,
                                    Duration timeout) {
  const TemporaryFolder folder;
  const std::string log = folder.path() + "/log";
  Strings variables = environment();
  select_driver(variables, oclgrind_as_driver());
  assign_all(variables, {"OPENCL_LAYERS=", std::string(own_process_variable) + "=1", "OCLGRIND_DATA_RACES=1",
                         "OCLGRIND_LOG=" + log, "OCLGRIND_MAX_ERRORS=10000", "OCLGRIND_GLOBAL_MEM_SIZE=17179869184"});
  // Without optimisation each access keeps its line.
  Variant plain = variant;
  plain.options = joined_options(plain.options, "-cl-opt-disable");
  const ReplayReport report =
      Replayer(variables, timeout)
          .ask({.folder = capture.folder, .variant = plain, .tolerance = tolerance, .guards_buffers = false});
  return {report, findings_in(read_file_if_present(log).value_or(""))};
}

}  // namespace clkiln
