#include "tools/command/replay/verdicts.h"

#include <set>

#include "instruments/debugger/report.h"
#include "tools/command/kernel_times.h"
#include "tools/command/output.h"

namespace clkiln {
namespace {

std::string ending_of(const ReplayReport& report) {
  constexpr std::array names{"ran", "does not build", "refused", "failed", "crashed", "hung"};
  return report.is_right() ? "right" : report.differs() ? "differs" : names.at(static_cast<size_t>(report.ending));
}

std::string short_words_for(const Capture& capture, const Output& output) {
  const CapturedArgument& argument = capture.arguments.at(output.argument);
  if (argument.kind == Argument::Kind::local) return "too little local memory; see --arg";
  const ArrayDifference& difference = output.difference;
  std::string words = argument.rule.ignored == OutputRule::Ignored::all ? "ignored"
                      : difference.differing > 0
                          ? fmt::format("{} of {} differ", difference.differing, difference.elements)
                      : difference.largest_ulp > 0      ? fmt::format("within {:g} ULP", difference.largest_ulp)
                      : difference.largest_absolute > 0 ? fmt::format("within {:g}", difference.largest_absolute)
                                                        : "equal";
  if (difference.differing == 0 && difference.with_other_sign > 0)
    words += fmt::format(", but for the signs of {} zeros or NaNs", difference.with_other_sign);
  if (difference.differing == 0 && difference.fourths > 0)
    words += fmt::format(", but for {} fourth elements", difference.fourths);
  if (output.is_overrun) words += ", written past its end";
  return output.varies ? words + ", varies from run to run" : words;
}

std::string words_for_first(const Capture& capture, const Output& output) {
  const ArrayDifference& difference = output.difference;
  std::string words = fmt::format("the first is {}: {}, and {} was captured", difference.first_place,
                                  output.is_unwritten ? "it is not written" : difference.found, difference.expected);
  if (const CapturedArgument& argument = capture.arguments.at(output.argument);
      argument.has_fourths() && difference.fourths == difference.differing)
    return words + fmt::format("; if the fourth elements are padding, give --ignore {}.w", argument.name);
  if (output.is_unwritten) return words;
  if (difference.largest_ulp > 0)
    words += fmt::format("; the largest error is {:g} ULP, or {:.3g} relative", difference.largest_ulp,
                         difference.largest_relative);
  else
    words += fmt::format("; the largest error is {:g}", difference.largest_absolute);
  return words;
}

bool can_be_compared(const Trial& original, const Trial& trial) {
  return &trial != &original && !trial.times.empty() && !original.times.empty() && trial.report.is_right();
}

std::string verdict_on(const Trial& original, const Trial& trial) {
  if (!can_be_compared(original, trial)) return {};
  const TimeChange change = change_between(original.times, trial.times);
  const bool is_far = std::max(change.ratio, 1 / change.ratio) > ratio_for_dropping;
  const std::string words =
      change.is_clear || (trial.is_dropped && is_far)
          ? fmt::format("{}, {:+.0f} %", change.ratio < 1 ? "faster" : "slower", 100 * (change.ratio - 1))
          : "no clear difference";
  return trial.is_dropped ? fmt::format("{}, dropped after {} rounds", words, trial.times.size()) : words;
}

const Output* output_of(const Trial& trial, size_t argument) {
  const auto found = std::ranges::find(trial.report.outputs, argument, &Output::argument);
  return found != trial.report.outputs.end() ? &*found : nullptr;
}

Json output_as_json(const Capture& capture, const Output& output) {
  const ArrayDifference& difference = output.difference;
  Json fields{{"argument", output.argument},
              {"name", capture.arguments.at(output.argument).name},
              {"elements", difference.elements},
              {"differing", difference.differing},
              {"largest_ulp", difference.largest_ulp},
              {"largest_relative", difference.largest_relative},
              {"largest_absolute", difference.largest_absolute},
              {"varies", output.varies},
              {"written_past_end", output.is_overrun}};
  if (difference.differing > 0)
    fields["first"] = {{"index", difference.first}, {"captured", difference.expected}, {"found", difference.found}};
  return fields;
}

Json trial_as_json(const Capture& capture, const Trial& original, const Trial& trial) {
  Json fields{{"name", trial.name}, {"result", ending_of(trial.report)}, {"outputs", Json::array()}};
  if (!trial.report.printed.empty()) fields["printed"] = trial.report.printed;
  if (trial.is_dropped) fields["dropped"] = true;
  if (!trial.report.trouble.empty()) fields["trouble"] = trial.report.trouble;
  for (const Output& output : trial.report.outputs) fields["outputs"].push_back(output_as_json(capture, output));
  if (const TimeSummary summary = summary_of(trial.times); !trial.times.empty())
    fields.update({{"rounds", trial.times.size()}, {"median_ns", summary.median}, {"spread", summary.spread}});
  if (can_be_compared(original, trial))
    fields.update({{"ratio", change_between(original.times, trial.times).ratio},
                   {"verdict", split(verdict_on(original, trial), ",")[0]}});
  return fields;
}

}  // namespace

std::string details_of(const Capture& capture, const std::string& title, const ReplayReport& report) {
  if (report.ending == ReplayReport::Ending::build_failed)
    return printable(title) + ": it does not build:\n" + printable_lines(report.trouble + "\n");
  std::string text = report.trouble.empty() ? "" : printable(title + ": " + report.trouble) + "\n";
  for (const Output& output : report.outputs) {
    if (output.difference.differing == 0) continue;
    text += printable(fmt::format("{}: in {} {}", title, capture.arguments.at(output.argument).name,
                                  words_for_first(capture, output))) +
            "\n";
  }
  return text;
}

std::string reason_against(const Capture& capture, const ReplayReport& report) {
  const auto wrong = std::ranges::find_if_not(report.outputs, &Output::is_right);
  if (wrong != report.outputs.end())
    return fmt::format("{}: {}", capture.arguments.at(wrong->argument).name, short_words_for(capture, *wrong));
  const Strings lines = split(report.trouble + "\n?", "\n");
  const auto error = std::ranges::find_if(lines, [](const std::string& line) { return contains(line, "error"); });
  return error != lines.end() ? *error : lines[0];
}

std::string words_for_time(const RoundTimes& times) {
  const TimeSummary summary = summary_of(times);
  return times.empty() ? "-" : fmt::format("{} +-{:.0f} %", readable_nanoseconds(summary.median), 100 * summary.spread);
}

std::string printing_of(const std::vector<DeviceTrials>& all) {
  std::set<std::string_view> seen{""};
  std::string text;
  for (const auto& [device, trials] : all) {
    for (const Trial& trial : trials) {
      if (seen.insert(trial.report.printed).second)
        text += printable(trial.name) + " has printed:\n" +
                printable_lines(trial.report.printed + (trial.report.printed.ends_with('\n') ? "" : "\n"));
    }
  }
  return text;
}

std::string side_by_side(const Capture& capture, const std::vector<DeviceTrials>& all) {
  std::vector<Strings> rows{{""}, {""}, {"result"}};
  Strings times{"time"};
  Strings verdicts{""};
  std::vector<const Trial*> columns;
  std::string details;
  for (const auto& [device, trials] : all) {
    for (const Trial& trial : trials) {
      columns.push_back(&trial);
      rows[0].push_back(&trial == trials.data() ? device : "");
      rows[1].push_back(trial.name);
      rows[2].push_back(ending_of(trial.report));
      times.push_back(words_for_time(trial.times));
      verdicts.push_back(verdict_on(trials[0], trial));
      details +=
          details_of(capture, all.size() > 1 ? fmt::format("{} on {}", trial.name, device) : trial.name, trial.report);
    }
  }
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    if (std::ranges::none_of(columns, [&](const Trial* trial) { return output_of(*trial, index) != nullptr; }))
      continue;
    Strings& row = rows.emplace_back(Strings{capture.arguments[index].name});
    for (const Trial* trial : columns) {
      const Output* output = output_of(*trial, index);
      row.push_back(output != nullptr                                   ? short_words_for(capture, *output)
                    : trial->report.ending == ReplayReport::Ending::ran ? "equal"
                                                                        : "-");
    }
  }
  rows.push_back(times);
  if (!join(verdicts, "").empty()) rows.push_back(verdicts);
  const bool has_variant = columns.size() > all.size();
  if (!has_variant) rows.erase(rows.begin() + 1);
  if (has_variant && all.size() == 1) {
    rows.erase(rows.begin());
    return printable(all[0].device) + "\n" + table_text(rows) + details;
  }
  return table_text(rows) + details;
}

std::string ranking(const Capture& capture, const DeviceTrials& sweep) {
  std::vector<const Trial*> right;
  std::vector<Strings> others;
  for (const Trial& trial : sweep.trials) {
    if (!trial.is_checked) continue;
    if (trial.report.is_right())
      right.push_back(&trial);
    else
      others.push_back({trial.name, ending_of(trial.report), reason_against(capture, trial.report)});
  }
  // After an interruption there may be only the times of the checks, which ran beside builds.
  const auto time_of = [](const Trial* trial) {
    return trial->times.empty() ? trial->report.nanoseconds : summary_of(trial->times).median;
  };
  std::ranges::stable_sort(right, {}, time_of);
  std::vector<Strings> rows{{"RANK", "VARIANT", "TIME", "AGAINST THE ORIGINAL"}};
  for (const Trial* trial : right)
    rows.push_back(
        {std::to_string(rows.size()), trial->name,
         trial->times.empty() ? "about " + readable_nanoseconds(time_of(trial)) : words_for_time(trial->times),
         verdict_on(sweep.trials[0], *trial)});
  return fmt::format("{}\n{}{}{}", printable(sweep.device), table_text(rows), others.empty() ? "" : "Not ranked:\n",
                     table_text(others, "  "));
}

Json trials_as_json(const Capture& capture, const std::vector<DeviceTrials>& all) {
  Json devices = Json::array();
  for (const auto& [device, trials] : all) {
    Json items = Json::array();
    for (const Trial& trial : trials) {
      if (trial.is_checked) items.push_back(trial_as_json(capture, trials[0], trial));
    }
    devices.push_back({{"device", device}, {"variants", items}});
  }
  return {{"kernel", capture.kernel}, {"devices", devices}};
}

std::string findings_as_text(const CheckedReplay& checked) {
  std::string text;
  for (const KernelFault& finding : checked.findings) {
    const std::string other = finding.places.size() > 1 ? ", with " + finding.places[1] : "";
    text += printable(fmt::format("{}: {}{} ({} times)", finding.places.empty() ? "somewhere" : finding.places[0],
                                  finding.what, other, finding.count)) +
            "\n";
  }
  if (checked.report.ending != ReplayReport::Ending::ran)
    text += "Oclgrind has not finished: " + printable_lines(checked.report.trouble + "\n");
  if (text.empty()) text = "Oclgrind has found no access out of bounds and no data race.\n";
  return printable_lines(checked.report.printed) + text;
}

Json findings_as_json(const CheckedReplay& checked) {
  Json items = Json::array();
  for (const KernelFault& finding : checked.findings)
    items.push_back({{"what", finding.what}, {"places", finding.places}, {"count", finding.count}});
  return {{"result", ending_of(checked.report)},
          {"trouble", checked.report.trouble},
          {"findings", items},
          {"printed", checked.report.printed}};
}

}  // namespace clkiln
