// The sources that `source_dir` and `debug` put in place of the application's.
#include <algorithm>

#include "instruments/debugger/source_level_debugger.h"
#include "instruments/debugger/traced_binaries.h"
#include "runtime/pipeline/runtime.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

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
void rewrite_source(Runtime& runtime, SourceLevelDebugger& debugger, BuildRequest::Fields& request) {
  Recipe& recipe = request.recipe;
  const bool debugging = debugger.active();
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
      debugging ? debugger.prepare(request.devices, text, recipe, request.rewrites.notes) : "";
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
void rewrite_binary(Runtime& runtime, SourceLevelDebugger& debugger, BuildRequest::Fields& request) {
  if (request.recipe.step != Step::build || request.recipe.sources.size() == 0) return;
  BuildRequest::Fields from_source = request;
  try {
    from_source.recipe = source_of_binaries(runtime, request.recipe);
  } catch (const Error& cause) {
    tell_of_binary_out_of_reach(request, cause.what());
    return;
  }
  rewrite_source(runtime, debugger, from_source);
  if (!from_source.recipe.unchanged) return;
  from_source.recipe.unchanged = std::make_shared<const Recipe>(request.recipe);
  from_source.program = nullptr;
  from_source.rewrites.notes.emplace_back("its source is built in place of the application's binary");
  request = std::move(from_source);
}

}  // namespace

void SourceLevelDebugger::rewrite_sources(Runtime& runtime, BuildRequest::Fields& request) {
  const bool is_applications = std::holds_alternative<ApplicationStep>(request.purpose);
  const bool wants_sources = settings_.debug || !settings_.source_dir.empty();
  if (request.recipe.language == Language::binary) {
    if (wants_sources && is_applications) rewrite_binary(runtime, *this, request);
    return;
  }
  if (wants_sources && is_applications && std::ranges::count(request.recipe.inputs, Step::load, &Recipe::step) > 0)
    tell_of_binary_out_of_reach(request, "it is an input of a link");
  if (wants_sources || active()) rewrite_source(runtime, *this, request);
}

}  // namespace clkiln
