#include "runtime/model/recipe.h"

#include <algorithm>
#include <array>

#include "runtime/model/c_text.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// The name declared by the text after the keyword `kernel`: the one after `void`, skipping attributes.
std::string declared_name(std::string_view text) {
  int depth = 0;
  bool after_void = false;
  for (size_t at = 0; at < text.size() && text[at] != ';' && text[at] != '{';) {
    const std::string_view word = identifier_at(text, at);
    depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
    at += std::max<size_t>(word.size(), 1);
    if (depth != 0 || word.empty() || word == "__attribute__") continue;
    if (after_void) return trim(text.substr(at)).starts_with('(') ? std::string(word) : "";
    after_void = word == "void";
    const bool macro = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
    if (!after_void && !macro) break;
  }
  return {};
}

}  // namespace

std::string first_kernel_name(std::string_view source) {
  constexpr std::string_view keyword = "kernel";
  for (size_t at = 0; (at = source.find(keyword, at)) != std::string_view::npos; at += keyword.size()) {
    const size_t start = at >= 2 && source.substr(at - 2, 2) == "__" ? at - 2 : at;
    if ((start > 0 && is_identifier_character(source[start - 1])) || identifier_at(source, at) != keyword) continue;
    if (std::string name = declared_name(source.substr(at + keyword.size(), 512)); !name.empty()) return name;
  }
  return {};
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
  for (const Recipe& input : inputs) {
    if (std::string name = input.label(); !name.empty()) return name;
  }
  if (language != Language::opencl_c) return {};
  return sources.size() == 1 ? first_kernel_name(sources[0]) : first_kernel_name(text());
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

std::string stable_name(std::string_view text) {
  const std::string kernel = first_kernel_name(text);
  return fmt::format("{}-{}", kernel.empty() ? "program" : safe_file_name(kernel), digest(text).substr(0, 16));
}

Recipe loaded_input(Strings binaries) {
  Packer packed;
  packed(binaries);
  return {
      .step = Step::load, .language = Language::binary, .sources = std::move(binaries), .digest = digest(packed.bytes)};
}

bool step_accepts(const Recipe& recipe, const Option& option) {
  if (option.flag == gtpin_option) return true;
  const bool for_libraries = matches_any("-create-library -enable-link-options", option.flag);
  if (recipe.step != Step::link || for_libraries) return (recipe.step == Step::link) == for_libraries;
  return recipe.makes_executable() && matches_any(
                                          "-cl-denorms-are-zero -cl-no-signed-zeros -cl-unsafe-math-optimizations "
                                          "-cl-finite-math-only -cl-fast-relaxed-math -cl-no-subgroup-ifp",
                                          option.flag);
}

}  // namespace clkiln
