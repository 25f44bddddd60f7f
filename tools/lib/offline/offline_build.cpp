#include "tools/lib/offline/offline_build.h"

#include <algorithm>

#include "instruments/debugger/report.h"
#include "instruments/debugger/source_level_debugger.h"
#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/headers/discovery.h"
#include "runtime/pipeline/rewriting.h"
#include "runtime/pipeline/run.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/offline/log_positions.h"

namespace clkiln {
namespace {

Recipe from_intermediate(const Recipe& binary, const Target& target) {
  const std::string code = row_of_back_end(target).back_end->intermediate_in(binary.sources[0]);
  if (code.empty()) fail("the binary holds no SPIR-V, bitcode or PTX that can be compiled for {}", target.name);
  return {.language = Language::il, .sources = {code}, .options = binary.options};
}

std::string without_lines_holding(std::string_view noise, std::string log) {
  for (size_t at = 0; !noise.empty() && (at = log.find(noise)) != std::string::npos;) {
    const size_t start = log.rfind('\n', at) + 1;
    log.erase(start, std::min(log.find('\n', at), log.size() - 1) + 1 - start);
  }
  return log;
}

}  // namespace

std::unique_ptr<Runtime> offline_runtime(const Settings& settings, const std::vector<Target>& targets) {
  const bool needs_driver = targets.empty() || std::ranges::any_of(targets, &Target::needs_driver);
  auto runtime = std::make_unique<Runtime>(needs_driver ? open_loader() : no_loader(), settings);
  runtime->debugger = std::make_unique<SourceLevelDebugger>(runtime->settings, runtime->cache);
  return runtime;
}

OfflineBuild::OfflineBuild(Runtime& runtime, const OptionText& options, Devices devices)
    : runtime_(runtime),
      options_(options),
      devices_(std::move(devices)),
      context_(make_context(runtime.cl, ids_of(devices_))) {}

OfflineBuild::OfflineBuild(Runtime& runtime, const OptionText& options, const Target& target)
    : runtime_(runtime),
      options_(options),
      devices_{device_for(runtime, target)},
      target_(target),
      context_(target.needs_driver() ? make_context(runtime.cl, ids_of(devices_)) : OwnedContext()) {}

BuildResult OfflineBuild::build(Step step, const std::vector<InputFile>& inputs) {
  std::vector<Recipe> units = units_of(inputs);
  if (step == Step::compile && (units.size() > 1 || units[0].language == Language::binary))
    fail("{}: --cmd=compile takes sources, or one SPIR-V module", inputs.back().path);
  BuildResult result;
  if (step != Step::link && units.size() == 1) {
    units[0].step = step;
    units[0].options = options_.text();
    result =
        perform(units[0].language == Language::binary && !context_ ? from_intermediate(units[0], target_) : units[0]);
  } else {
    result = link(std::move(units));
  }
  for (size_t i = 0; result.succeeded && i < devices_.size(); ++i) {
    if (result.records[i]->binary.empty()) fail("{} gives no binary", devices_[i].name);
  }
  result.made = {};
  return result;
}

/// In the order given. All sources make one unit, in the place of the first.
std::vector<Recipe> OfflineBuild::units_of(const std::vector<InputFile>& inputs) const {
  std::vector<Recipe> units;
  Strings sources;
  for (const InputFile& input : inputs) {
    if (input.kind == InputFile::Kind::binary) units.push_back(loaded_input(Strings(devices_.size(), input.bytes)));
    if (input.kind == InputFile::Kind::spirv)
      units.push_back(
          {.step = Step::compile, .language = Language::il, .sources = {input.bytes}, .constants = input.constants});
    if (input.kind != InputFile::Kind::source) continue;
    if (sources.empty()) units.push_back({.step = Step::compile});
    sources.push_back(named_source(input.bytes, input.path == standard_input_name ? "stdin" : input.path) +
                      "\n\n");  // its last line may end in a backslash
  }
  if (!sources.empty()) std::ranges::find(units, Language::opencl_c, &Recipe::language)->sources = std::move(sources);
  return units;
}

BuildResult OfflineBuild::link(std::vector<Recipe> units) {
  Recipe recipe{.step = Step::link, .options = options_.text()};
  const bool compiles = std::ranges::count(units, Step::compile, &Recipe::step) > 0;
  const auto options_for = [&](const Recipe& step) {
    std::string text;
    for (const Option& option : parse_options(options_.text()))
      text = joined_options(text, !compiles || step_accepts(step, option) ? option.text : "");
    return text;
  };
  recipe.options = options_for(recipe);
  std::vector<OwnedProgram> parts;
  bool loaded = false;
  for (Recipe& unit : units) {
    if (unit.step == Step::load) {
      if (context_) parts.push_back(create_program(runtime_.cl, context_.get(), ids_of(devices_), unit));
      recipe.inputs.push_back(std::move(unit));
      continue;
    }
    unit.options = options_for(unit);
    BuildResult object = perform(unit);
    if (!object.succeeded) return object;
    loaded = loaded || object.loaded;
    parts.push_back(std::move(object.made));
    recipe.inputs.push_back(object.recipe);
  }
  std::vector<LinkInput> inputs;
  // A link of loaded objects loses things, so then the back end compiles its own.
  for (size_t i = 0; !loaded && i < parts.size(); ++i) inputs.push_back({parts[i].get()});
  return perform(recipe, std::move(inputs));
}

BuildResult OfflineBuild::perform(Recipe recipe, std::vector<LinkInput> inputs) {
  recipe.folder = working_folder();
  const BuildRequest request =
      rewritten(runtime_, BuildRequest({.recipe = std::move(recipe),
                                        .context = context_.get(),
                                        .devices = devices_,
                                        .inputs = std::move(inputs),
                                        .targets = context_ ? std::vector<Target>() : std::vector{target_},
                                        .purpose = OfflineStep()}));
  note_headers(request->recipe);
  BuildResult result = run(runtime_, request);
  for (size_t i = 0; i < result.logs.size(); ++i) {
    const OfflineUse& offline = request.row().offline;
    const std::string text = options_.readable(without_lines_holding(offline.noise_in_logs, result.logs[i]));
    result.logs[i] = with_file_names(text, result.recipe, offline.source_name_in_logs);
    if (trim(result.logs[i]).empty() && result.succeeded) continue;
    const std::string outcome = result.succeeded ? "log of the" : describe_code(result.code) + " in the";
    log += printable_lines(
        fmt::format("{}: {} {}\n{}", devices_[i].name, outcome, name_of(result.recipe.step), result.logs[i]));
  }
  if (report_is_due(result)) report += build_report(result.event.application, request->rewrites.asked_options, result);
  return result;
}

void OfflineBuild::note_headers(const Recipe& recipe) {
  if (recipe.language != Language::opencl_c || recipe.step == Step::link) return;
  try {
    for (const FoundHeader& header : discover_headers(recipe, "", devices_[0].driver->search).headers)
      headers.insert(real_path(header.path));
  } catch (const OverLimit& limit) {
    fail("the program {}", limit.what());
  } catch (const Bypass&) {
    unbounded = true;
  }
}

}  // namespace clkiln
