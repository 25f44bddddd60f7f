#include "tools/command/replay/common_options.h"

#include "tools/lib/replay/sweep.h"

namespace clkiln {
namespace {

std::optional<double> amount_in(const std::string& text) {
  double amount = 0;
  const bool is_number = CLI::detail::lexical_cast(text.substr(text.find('=') + 1), amount);
  return is_number && amount >= 0 && amount <= 1e300 ? std::optional(amount) : std::nullopt;
}

/// One that names an output overrules one for all.
void apply_amounts(const Strings& texts, double Tolerance::*member, Capture& capture, Strings& unknown) {
  for (const std::string& text : texts) {
    if (contains(text, "=")) continue;
    for (CapturedArgument& argument : capture.arguments)
      argument.rule.tolerance.*member = argument.has_content() ? amount_in(text).value() : 0;
  }
  for (const std::string& text : texts) {
    if (!contains(text, "=")) continue;
    const std::string name = text.substr(0, text.find('='));
    if (const std::optional<size_t> index = index_of_argument(capture, name))
      capture.arguments[*index].rule.tolerance.*member = amount_in(text).value();
    else
      unknown.push_back(name);
  }
}

}  // namespace

void CommonOptions::declare(CLI::App& app, std::string_view usual_timeouts) {
  app.add_option("--device", devices,
                 "cpu, gpu, a part of a device's or platform's name, or all; it can be repeated (the captured one)")
      ->allow_extra_args(false);
  app.add_option("--source-tree", source_tree, "Build the files under this folder (the one that the capture names)")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""));
  const auto add_tolerance = [&](const char* name, Strings& texts, const char* help) {
    app.add_option(name, texts, help)
        ->type_name("[NAME=]N")
        ->allow_extra_args(false)
        ->check([](const std::string& text) {
          return amount_in(text) ? "" : "it must be a number from 0, or NAME=number";
        });
  };
  add_tolerance("--ulp", ulp, "Take floating-point numbers within so many ULP for equal, in all outputs or in one");
  add_tolerance("--relative", relative, "The same for this relative error");
  add_tolerance("--absolute", absolute, "The same for this absolute error, also for integers");
  app.add_option("--ignore", ignored, "Do not compare this output, or with NAME.w each fourth element of it")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_flag("--save-tolerances", saves_tolerances, "Store those four options with the capture");
  app.add_option("--timeout", timeout, fmt::format("For one build with its runs ({})", usual_timeouts));
}

Duration CommonOptions::timeout_or(Duration usual) const {
  return timeout.empty() ? usual : parsed(parse_duration, "--timeout ", timeout);
}

Strings CommonOptions::apply_tolerances_to(Capture& capture) const {
  Strings unknown;
  apply_amounts(ulp, &Tolerance::ulp, capture, unknown);
  apply_amounts(relative, &Tolerance::relative, capture, unknown);
  apply_amounts(absolute, &Tolerance::absolute, capture, unknown);
  for (const std::string& text : ignored) {
    const bool is_fourths = text.ends_with(".w");
    const std::string name = is_fourths ? text.substr(0, text.size() - 2) : text;
    if (const std::optional<size_t> index = index_of_argument(capture, name))
      capture.arguments[*index].rule.ignored = is_fourths ? OutputRule::Ignored::fourths : OutputRule::Ignored::all;
    else
      unknown.push_back(name);
  }
  if (saves_tolerances) write_launch_file(capture);
  return unknown;
}

bool CommonOptions::takes_tree_for(const Capture& capture) const {
  return !capture.texts_from_tree.empty() || (!source_tree.empty() && capture.tree.empty());
}

}  // namespace clkiln
