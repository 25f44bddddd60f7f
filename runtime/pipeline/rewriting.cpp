#include "runtime/pipeline/rewriting.h"

#include <algorithm>

#include "runtime/model/options.h"
#include "runtime/pipeline/own_binaries.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

void apply_rule(const Rule& rule, Recipe& recipe) {
  if (!rule.remove_options.empty()) recipe.options = without_options(recipe.options, rule.remove_options);
  for (const Option& option : parse_options(rule.add_options)) {
    if (step_accepts(recipe, option)) recipe.options = joined_options(recipe.options, option.text);
  }
}

void rewrite_options(const Runtime& runtime, BuildRequest::Fields& request) {
  Recipe& recipe = request.recipe;
  apply_rule(runtime.settings.for_all, recipe);
  const RuleSubject subject = rule_subject(runtime.owner, names_of(request.devices), recipe);
  for (const Rule& rule : runtime.settings.rules) {
    if (subject.fits(rule)) apply_rule(rule, recipe);
  }
  if (!has_option(recipe.options, gtpin_option)) return;
  recipe.options = without_options(recipe.options, gtpin_option);
  const DriverRow& row = *request.devices[0].driver->row;
  if (matches_any(row.options.internal_options, gtpin_option))
    recipe.internal_options = gtpin_option;
  else
    request.rewrites.notes.push_back(fmt::format("{} is dropped: {} does not know it", gtpin_option, row.name));
}

/// Its user may have changed the part before the hash.
std::string file_for(const std::string& folder, const std::string& text) {
  const std::string ending = mark_of_source(text) + ".cl";
  for (const std::string& name : list_folder(folder)) {
    if (name.ends_with(ending) && !name.starts_with('.')) return fmt::format("{}/{}", folder, name);
  }
  return fmt::format("{}/{}.cl", folder, stable_name(text));
}

/// Saves `text` once. If its file has been edited since, takes the new text and returns the file's path.
std::string take_edits(const std::string& folder, std::string& text) {
  try {
    std::string path = file_for(folder, text);
    const auto saved = read_file_if_present(path);
    if (!saved) {
      make_folders(folder);
      replace_file(path, text);
      return {};
    }
    if (*saved == text) return {};
    text = is_utf16(*saved) ? "#error this file is UTF-16; save it as UTF-8\n" : *saved;
    return path;
  } catch (const Error& error) {
    warn(fmt::format("source_dir: {}", error.what()));
    return {};
  }
}

/// Takes an edited source, and tells the debugger.
void rewrite_source(Runtime& runtime, BuildRequest::Fields& request) {
  Recipe& recipe = request.recipe;
  const bool debugging = runtime.is_debugging();
  const auto unchanged = std::make_shared<const Recipe>(recipe);
  std::string text = recipe.language == Language::opencl_c ? recipe.readable_text() : "";
  const std::string edited =
      text.empty() || runtime.settings.source_dir.empty() ? "" : take_edits(runtime.settings.source_dir, text);
  if (!edited.empty()) request.rewrites.notes.push_back("built from the edited " + edited);
  if (!edited.empty() || runtime.settings.debug ||
      std::ranges::any_of(recipe.inputs, [](const Recipe& input) { return input.unchanged != nullptr; }))
    recipe.unchanged = unchanged;
  if (!text.empty()) request.rewrites.stem = stable_name(text);
  const std::string debuggers_file =
      debugging ? runtime.debugger->prepare(request.devices, text, recipe, request.rewrites.notes) : "";
  const std::string& file = edited.empty() ? debuggers_file : edited;
  const bool named_by_option = has_option(recipe.options, "-s") && !has_option(request.rewrites.asked_options, "-s");
  // A source's own #line directives would hide our file. They stay only if they name a file that is here.
  const std::string plain =
      std::ranges::any_of(files_named_by_lines(text), exists) ? text : without_line_directives(text);
  if (debugging && !text.empty())
    recipe.hidden_macro = digest(named_source(plain, file));  // PoCL's own cache ignores comments and #line
  if (file.empty() && (!named_by_option || plain == text)) return;
  if (debugging)
    recipe.sources_without_debug = edited.empty() ? recipe.sources : SharedStrings{named_source(plain, file)};
  recipe.sources = {file.empty() ? plain : named_source(plain, file)};
  request.program = nullptr;  // the application's holds the old text
}

void tell_of_binary_out_of_reach(BuildRequest::Fields& request, std::string_view cause) {
  static std::atomic<bool> told;
  const std::string& note = request.rewrites.notes.emplace_back(
      fmt::format("debug and source_dir do not reach a program from a binary: {}", cause));
  if (!told.exchange(true)) warn(note + "; if the application keeps its compiled kernels, delete those once");
}

/// Builds the source in place of the application's binary, if there is an edit or `debug` for it.
void rewrite_binary(Runtime& runtime, BuildRequest::Fields& request) {
  if (request.recipe.step != Step::build || request.recipe.sources.size() == 0) return;
  BuildRequest::Fields from_source = request;
  try {
    from_source.recipe = source_of_binaries(runtime, request.recipe);
  } catch (const Error& cause) {
    tell_of_binary_out_of_reach(request, cause.what());
    return;
  }
  rewrite_source(runtime, from_source);
  if (!from_source.recipe.unchanged) return;
  from_source.recipe.unchanged = std::make_shared<const Recipe>(request.recipe);
  from_source.program = nullptr;
  from_source.rewrites.notes.emplace_back("its source is built in place of the application's binary");
  request = std::move(from_source);
}

void rewrite(Runtime& runtime, BuildRequest::Fields& request) {
  request.rewrites.asked_options = request.recipe.options;
  const auto* call = std::get_if<ApplicationStep>(&request.purpose);
  if (call != nullptr && call->driver_only) return;
  const bool wants_sources = runtime.settings.debug || !runtime.settings.source_dir.empty();
  if (request.recipe.language == Language::binary) {
    if (wants_sources && call != nullptr) rewrite_binary(runtime, request);
    return;
  }
  rewrite_options(runtime, request);
  if (wants_sources && call != nullptr && std::ranges::count(request.recipe.inputs, Step::load, &Recipe::step) > 0)
    tell_of_binary_out_of_reach(request, "it is an input of a link");
  if (wants_sources || runtime.is_debugging()) rewrite_source(runtime, request);
}

}  // namespace

BuildRequest rewritten(Runtime& runtime, const BuildRequest& request) {
  return request.with([&](BuildRequest::Fields& fields) { rewrite(runtime, fields); });
}

}  // namespace clkiln
