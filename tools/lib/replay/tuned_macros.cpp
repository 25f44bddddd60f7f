#include "tools/lib/replay/tuned_macros.h"

#include <algorithm>
#include <set>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

/// Where `name` stands as a whole word.
std::vector<size_t> mentions_of(std::string_view name, std::string_view text) {
  std::vector<size_t> places;
  for (size_t at = name.empty() ? npos : text.find(name); at != npos; at = text.find(name, at + name.size())) {
    if ((at == 0 || !is_identifier_character(text[at - 1])) && identifier_at(text, at) == name) places.push_back(at);
  }
  return places;
}

std::string_view without_last_blanks(std::string_view text) { return text.substr(0, text.find_last_not_of(" \t") + 1); }

bool follows_directive(std::string_view directive, size_t at, std::string_view text) {
  const std::string_view before = without_last_blanks(text.substr(0, at));
  return before.ends_with(directive) &&
         without_last_blanks(before.substr(0, before.size() - directive.size())).ends_with('#');
}

bool is_definition(size_t at, std::string_view text) {
  const bool has_parameters = text.substr(at + identifier_at(text, at).size()).starts_with('(');
  return !has_parameters && (follows_directive("define", at, text) || follows_directive("undef", at, text));
}

/// Whether `text` defines it without first asking whether it has been given.
bool insists_on(std::string_view name, std::string_view text) {
  const std::vector<size_t> places = mentions_of(name, text);
  return !places.empty() && is_definition(places[0], text);
}

void add_source_files(const Capture& capture, const StepFiles& step, std::set<std::string>& paths) {
  if (step.step != Step::link) paths.insert(capture.path_of(step.source));
  for (const StepFiles& input : step.inputs) add_source_files(capture, input, paths);
}

/// Symbolic links are left out, since they may lead anywhere.
void add_files_below(const std::string& folder, std::set<std::string>& paths) {
  for (const std::string& name : list_folder(folder)) {
    const std::string path = path_from(folder, name);
    if (name.ends_with(".npy") || name == launch_file || nearest_real_path(path) != path) continue;
    if (is_regular_file(path))
      paths.insert(path);
    else
      add_files_below(path, paths);
  }
}

}  // namespace

std::string without_definitions_of(std::string_view name, std::string text) {
  std::vector<size_t> places = mentions_of(name, text);
  std::erase_if(places, [&](size_t at) { return !is_definition(at, text); });
  std::ranges::reverse(places);
  for (const size_t at : places) text.insert(at, "clkiln_replaced_");
  return text;
}

Strings doubts_about_macros(const Capture& capture, const std::string& other_source, const std::string& options) {
  std::set<std::string> sources;
  add_source_files(capture, capture.program, sources);
  if (!other_source.empty()) sources.insert(other_source);
  std::set<std::string> files = sources;
  add_files_below(capture.folder, files);
  Strings doubts;
  for (const Option& option : parse_options(options)) {
    if (option.flag != "-D") continue;
    const std::string_view name = identifier_at(option.value, 0);
    bool is_mentioned = false;
    for (const std::string& path : files) {
      const std::string text = read_file(path);
      if (!mentions_of(name, text).empty()) is_mentioned = true;
      if (!sources.contains(path) && insists_on(name, text))
        doubts.push_back(fmt::format("{0} defines {1} itself; put `#ifndef {1}` around that", path, name));
    }
    if (!is_mentioned) doubts.push_back(fmt::format("no source or header of this kernel names the macro {}", name));
  }
  return doubts;
}

}  // namespace clkiln
