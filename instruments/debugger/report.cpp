#include "instruments/debugger/report.h"

#include <algorithm>

namespace clkiln {
namespace {

std::string shown_line(std::string_view line) {
  std::string shown = printable(replace_all(line, "\t", "    "));
  shown.resize(shown.find_last_not_of(' ') + 1);
  return shown + "\n";
}

/// The compiler joins the strings, so `number` runs on from one to the next, and follows #line.
std::string numbered(std::string_view text, uint64_t& number) {
  std::string listing;
  for (text = before_nul(text); !text.empty();) {
    const std::string_view line = take_line(text);
    const auto numbers = line.starts_with("#line ") ? numbers_in(line) : std::vector<uint64_t>();
    listing += fmt::format("{:>5} | {}", numbers.empty() ? std::to_string(number) : "", shown_line(line));
    number = numbers.empty() ? number + (line.ends_with('\n') ? 1 : 0) : numbers[0];
  }
  return listing;
}

std::string sources_of(const Recipe& recipe, const std::string& owner) {
  std::string text;
  uint64_t number = 1;
  for (size_t i = 0; recipe.language == Language::opencl_c && i < recipe.sources.size(); ++i) {
    text += fmt::format("\n== {}source {} of {} ==\n{}", owner, i + 1, recipe.sources.size(),
                        numbered(recipe.sources[i], number));
  }
  for (const EmbeddedHeader& header : recipe.headers) {
    number = 1;
    text += fmt::format("\n== {}header {} ==\n{}", owner, printable(header.name), numbered(header.text, number));
  }
  for (size_t i = 0; i < recipe.inputs.size(); ++i)
    text += sources_of(recipe.inputs[i], fmt::format("{}input {}, ", owner, i + 1));
  return text;
}

}  // namespace

bool report_is_due(const BuildResult& result) {
  return !result.succeeded ||
         std::ranges::any_of(result.logs, [](const std::string& log) { return !trim(log).empty(); });
}

std::string build_report(std::string_view application, std::string_view asked_options, const BuildResult& result) {
  const Recipe& recipe = result.recipe;
  const Devices& devices = result.devices;
  std::string text = fmt::format(
      "application:      {}\nstep:             {}\nstatus:           {}, {}\noptions as given: {}\noptions as used:  "
      "{}\n",
      printable(application), name_of(recipe.step), result.succeeded ? "CL_BUILD_SUCCESS (0)" : "CL_BUILD_ERROR (-2)",
      describe_code(result.code), printable(asked_options), printable(recipe.options));
  if (!recipe.internal_options.empty())
    text += fmt::format("internal options: {}\n", printable(recipe.internal_options));
  for (size_t i = 0; i < devices.size(); ++i) {
    text += fmt::format("\n== log of device {} ==\n{}", printable(devices[i].name),
                        printable_lines(i < result.logs.size() ? result.logs[i] : ""));
  }
  return text + sources_of(recipe, "");
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  while (!text.empty()) shown += shown_line(take_line(text));
  return shown;
}

}  // namespace clkiln
