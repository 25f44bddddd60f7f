#include "runtime/model/labels.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

constexpr std::string_view keyword = "kernel";
constexpr std::string_view between_kernels = "..";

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

/// Code that also builds as CUDA has a macro for the keyword, such as KERNEL or KERNEL_FQ.
std::string first_name_after_macro(std::string_view source) {
  for (size_t at = 0; (at = find_in(source, "KERNEL", at)) != std::string_view::npos;) {
    at += identifier_at(source, at).size();
    const std::string_view rest = source.substr(at, 512);
    if (!trim(rest).starts_with("void")) continue;
    if (std::string name = declared_name(rest); !name.empty()) return name;
  }
  return {};
}

/// Common headers come first, and the program itself last.
std::string last_included_file(std::string_view source) {
  const size_t at = source.rfind("#include");
  const Strings words =
      split(at == std::string_view::npos ? "" : source.substr(at, source.find('\n', at) - at), " \t\r\"<>()/");
  const auto file = std::ranges::find_if(words, [](const std::string& word) { return word.rfind('.') + 1 > 2; });
  return file != words.end() ? *file : words.size() > 1 ? words[1] : "";
}

/// Empty unless the keyword at `at` declares a kernel.
std::string kernel_declared_at(std::string_view source, size_t at) {
  const size_t start = at >= 2 && source.substr(at - 2, 2) == "__" ? at - 2 : at;
  if ((start > 0 && is_identifier_character(source[start - 1])) || identifier_at(source, at) != keyword) return {};
  return declared_name(source.substr(at + keyword.size(), 512));
}

/// Returns npos if there is none.
size_t next_kernel(std::string_view source, size_t from) {
  size_t at = source.find(keyword, from);
  while (at != npos && kernel_declared_at(source, at).empty()) at = source.find(keyword, at + 1);
  return at;
}

/// The file that the last #line before `place` names, without its folder.
std::string file_at(std::string_view source, size_t place) {
  std::string file;
  for (size_t at = find_in(source, "#line "); at < place; at = find_in(source, "#line ", at + 1)) {
    const Strings pieces = split(source.substr(at, source.find('\n', at) - at), "\"");
    if (pieces.size() > 1) file = pieces[1];
  }
  return file.substr(file.rfind('/') + 1);
}

}  // namespace

Strings kernel_names_in(std::string_view source) {
  Strings names;
  for (size_t at = next_kernel(source, 0); at != npos; at = next_kernel(source, at + 1))
    names.push_back(kernel_declared_at(source, at));
  return names;
}

std::string label_of_source(std::string_view source) {
  const size_t first = next_kernel(source, 0);
  size_t last = first;
  for (size_t at = first; at != npos; at = next_kernel(source, at + 1)) last = at;
  if (std::string file = file_at(source, last); !file.empty()) return file;
  if (first != npos) return label_of_kernels(kernel_declared_at(source, first), kernel_declared_at(source, last));
  const std::string kernel = first_name_after_macro(source);
  return kernel.empty() ? last_included_file(source) : kernel;
}

std::string label_of_kernels(const std::string& first, const std::string& last) {
  return first == last ? first.substr(0, 60) : fmt::format("{:.60}{}{:.60}", first, between_kernels, last);
}

std::string lasting_part_of(const std::string& label) { return label.substr(0, label.find(between_kernels)); }

std::string last_kernel_in(const std::string& label) {
  const size_t at = label.find(between_kernels);
  return at == npos ? "" : label.substr(at + between_kernels.size());
}

std::string stable_name(std::string_view text) {
  std::string label = label_of_source(text).substr(0, 128);
  if (label.ends_with(".cl")) label.resize(label.size() - 3);
  const auto is_odd = [](char c) { return c == '$' || (!is_identifier_character(c) && c != '.' && c != '-'); };
  std::ranges::replace_if(label, is_odd, '_');
  return (label.empty() || !is_identifier_character(label[0]) ? "program" : label) + mark_of_source(text);
}

std::string mark_of_source(std::string_view text) { return "-" + digest(text).substr(0, 16); }

}  // namespace clkiln
