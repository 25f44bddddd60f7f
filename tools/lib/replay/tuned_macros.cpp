#include "tools/lib/replay/tuned_macros.h"

#include <algorithm>
#include <set>

#include "runtime/model/c_text.h"
#include "tools/lib/os/links_and_paths.h"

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

}  // namespace

bool names(std::string_view text, std::string_view name) { return !mentions_of(name, text).empty(); }

std::string without_definitions_of(std::string_view name, std::string text) {
  std::vector<size_t> places = mentions_of(name, text);
  std::erase_if(places, [&](size_t at) { return !is_definition(at, text); });
  std::ranges::reverse(places);
  for (const size_t at : places) text.insert(at, "clkiln_replaced_");
  return text;
}

Strings doubts_about_macros(const Capture& capture, const Variant& variant, const std::string& expressions) {
  const std::string& folder = variant.program.empty() ? capture.folder : variant.program;
  std::set<std::string> sources;
  for (const std::string& name : capture.sources()) sources.insert(path_from(folder, name));
  if (!variant.source.empty()) sources.insert(variant.source);
  std::set<std::string> files = sources;
  for (const std::string& name : Capture{folder}.program_files()) files.insert(path_from(folder, name));
  Strings doubts;
  for (const Option& option : parse_options(variant.options)) {
    if (option.flag != "-D") continue;
    const std::string_view name = identifier_at(option.value, 0);
    bool is_mentioned = names(expressions, name);
    for (const std::string& path : files) {
      const std::string text = read_file(path);
      if (names(text, name)) is_mentioned = true;
      if (!sources.contains(path) && insists_on(name, text))
        doubts.push_back(
            fmt::format("{0} defines {1} itself; put `#ifndef {1}` around that", way_between(folder, path), name));
    }
    if (!is_mentioned) doubts.push_back(fmt::format("no source or header of this kernel names the macro {}", name));
  }
  return doubts;
}

}  // namespace clkiln
