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

/// Clang leaves out the start that a file's path shares with the working folder.
std::string whole_path_of(const std::string& file, std::string folder) {
  while (folder.size() > 1 && !exists(path_from(folder, file))) folder = folder_of(folder);
  return exists(path_from(folder, file)) ? path_from(folder, file) : file;
}

/// A message starts in the first column, and goes on in indented lines such as "At line 3 (column 9) of k.cl:".
std::vector<KernelFault> findings_in(const std::string& log, const std::string& working_folder) {
  std::vector<KernelFault> all;
  for (const std::string& line : split(log, "\n")) {
    const std::string_view text = trim(line);
    const std::string without_address = line.substr(0, std::min(line.find(" at "), line.find(" address 0x")));
    if (!text.empty() && line[0] != '\t' && line[0] != ' ') all.push_back({without_address, {}, 1});
    if (all.empty() || !matches("At line * of *:", text)) continue;
    const std::string file(text.substr(0, text.size() - 1).substr(text.find(" of ") + 4));
    all.back().places.push_back(fmt::format("{}:{}", whole_path_of(file, working_folder), split(text, " ").at(2)));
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

CheckedReplay simulate(const Capture& capture, const Variant& variant, const CheckOptions& options,
                       const std::function<void()>& meanwhile) {
  const TemporaryFolder folder;
  const std::string log = folder.path() + "/log";
  Strings variables = environment();
  select_driver(variables, oclgrind_as_driver());
  assign_all(variables, {"OPENCL_LAYERS=", std::string(own_process_variable) + "=1", "OCLGRIND_DATA_RACES=1",
                         "OCLGRIND_LOG=" + log, "OCLGRIND_MAX_ERRORS=10000", "OCLGRIND_GLOBAL_MEM_SIZE=17179869184"});
  assign(variables, "OCLGRIND_QUICK", options.is_quick ? "1" : "");
  assign(variables, "OCLGRIND_UNINITIALIZED", options.finds_uninitialised ? "1" : "");
  // Without optimisation each access keeps its line.
  Variant plain = variant;
  plain.options = joined_options(plain.options, "-cl-opt-disable");
  ReplayOrder order{.folder = capture.folder, .variant = plain, .guards_buffers = false};
  for (const CapturedArgument& argument : capture.arguments)
    order.rules.push_back(options.is_quick ? OutputRule{.ignored = OutputRule::Ignored::all} : argument.rule);
  const ReplayReport report = Replayer(variables).ask(order, options.timeout, meanwhile);
  const std::string working_folder =
      path_from(variant.program.empty() ? capture.folder : variant.program, capture.program.folder);
  return {report, findings_in(read_file_if_present(log).value_or(""), normal_path(working_folder))};
}

}  // namespace

CheckedReplay replay_under_oclgrind(const Capture& capture, const Variant& variant, const CheckOptions& options) {
  CheckOptions quick = options;
  quick.is_quick = true;
  CheckedReplay sample = simulate(capture, variant, quick, [] {});
  const size_t groups =
      items_in(variant.global.empty() ? capture.shape.global : variant.global) / items_in(sample.report.local);
  if (options.is_quick || sample.report.ending != ReplayReport::Ending::ran) return sample;
  // Oclgrind tells nothing of its progress, so that is worked out from the time of those two work-groups.
  const auto expected = std::chrono::duration_cast<Duration>(sample.report.nanoseconds * groups / 2 * 1ns);
  options.on_estimate(expected);
  const Stopwatch spent;
  CheckedReplay whole = simulate(capture, variant, options, [&] {
    options.on_progress(std::min<size_t>(100 * spent.elapsed() / (expected + 1ms), 99), 100);
  });
  options.on_progress(100, 100);
  return whole;
}

}  // namespace clkiln
