#include "runtime/model/recipe.h"

#include <algorithm>
#include <array>

#include "runtime/model/c_text.h"
#include "runtime/model/intermediate.h"
#include "runtime/model/options.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

std::vector<size_t> places_of_line_directives(std::string_view text) {
  std::vector<size_t> places;
  for (size_t at = text.find("#line "); at != npos; at = text.find("#line ", at + 1)) {
    const size_t start = text.rfind('\n', at) + 1;
    if (trim(text.substr(start, at - start)).empty()) places.push_back(at);
  }
  return places;
}

}  // namespace

Strings entry_points_in(std::string_view spirv) {
  constexpr uint16_t entry_point = 15;
  constexpr uint16_t function = 54;
  constexpr size_t word = sizeof(uint32_t);
  Strings names;
  for (size_t at = 5 * word;
       is_spirv(spirv) && at + 4 * word <= spirv.size() && value_at<uint16_t>(spirv, at) != function;) {
    if (value_at<uint16_t>(spirv, at) == entry_point) names.emplace_back(before_nul(spirv.substr(at + 3 * word, 1024)));
    at += word * std::max<size_t>(1, value_at<uint16_t>(spirv, at + 2));
  }
  return names;
}

bool Recipe::has_in_source(const std::string& part) const {
  return (language == Language::opencl_c && contains(text(), part)) ||
         std::ranges::any_of(inputs, [&](const Recipe& input) { return input.has_in_source(part); });
}

bool Recipe::makes_executable() const {
  return step == Step::build || (step == Step::link && !has_option(options, "-create-library"));
}

std::string Recipe::input_options() const {
  std::string all;
  for (const Recipe& input : inputs) all = joined_options(all, joined_options(input.options, input.input_options()));
  return all;
}

std::string Recipe::label() const {
  if (unchanged && unchanged->language == language) return unchanged->label();
  for (const Recipe& input : inputs) {
    if (std::string name = input.label(); !name.empty()) return name;
  }
  if (language == Language::il && sources.size() == 1) {
    const Strings names = entry_points_in(sources[0]);
    return names.empty() ? "" : label_of_kernels(names.front(), names.back());
  }
  if (language != Language::opencl_c) return {};
  return sources.size() == 1 ? label_of_source(sources[0]) : label_of_source(text());
}

std::string_view name_of(Step step) {
  constexpr std::array names{"build", "compile", "link", "load"};
  return names[static_cast<size_t>(step) % names.size()];
}

std::string_view without_cache_defeater(std::string_view source) {
  constexpr std::string_view start = "\n\n__constant int pyopencl_defeat_cache_";
  constexpr std::string_view end = " = 0;";
  constexpr size_t digits = 32;
  const size_t at = source.size() - std::min(source.size(), start.size() + digits + end.size());
  const std::string_view tail = source.substr(at);
  const bool present = tail.starts_with(start) &&
                       tail.substr(start.size() + std::min(digits, tail.size() - start.size())) == end &&
                       tail.find_first_not_of("0123456789abcdef", start.size()) == start.size() + digits;
  return present ? source.substr(0, at) : source;
}

std::string Recipe::readable_text() const {
  std::string whole;
  for (const std::string& source : sources) whole += before_nul(source);
  return std::string(without_cache_defeater(whole));
}

std::string named_source(std::string_view text, std::string_view file) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return fmt::format("#line 1 {}\n{}", c_quoted(file), text);
}

Strings files_named_by_lines(const std::string& text) {
  Strings files;
  for (const size_t at : places_of_line_directives(text)) {
    const Strings pieces = split(text.substr(at, text.find('\n', at) - at), "\"");
    if (pieces.size() > 1) files.push_back(pieces[1]);
  }
  return files;
}

std::string without_line_directives(std::string text) {
  for (const size_t at : places_of_line_directives(text)) text.replace(at, 2, "//");
  return text;
}

Recipe loaded_input(Strings binaries) {
  Packer packed;
  packed(binaries);
  return {
      .step = Step::load, .language = Language::binary, .sources = std::move(binaries), .digest = digest(packed.bytes)};
}

bool step_accepts(const Recipe& recipe, const Option& option) {
  if (option.flag == gtpin_option) return true;
  const bool for_libraries = matches_any({"-create-library", "-enable-link-options"}, option.flag);
  if (recipe.step != Step::link || for_libraries) return (recipe.step == Step::link) == for_libraries;
  return recipe.makes_executable() &&
         matches_any({"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
                      "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp"},
                     option.flag);
}

RuleSubject rule_subject(const Owner& owner, Strings devices, const Recipe& recipe) {
  return {owner, std::move(devices), [&recipe](const std::string& part) { return recipe.has_in_source(part); }};
}

}  // namespace clkiln
