#include "tools/lib/checks/code_edits.h"

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

/// The place of one `word` in `text`, or npos if it has none.
size_t any_place_of(std::string_view word, const std::string& text, Dice& dice) {
  std::vector<size_t> places;
  for (size_t at = text.find(word); at != npos; at = text.find(word, at + 1)) places.push_back(at);
  return places.empty() ? npos : places[dice.below(places.size())];
}

/// Where a line starts that defines a kernel, or else the end.
size_t start_of_any_kernel(const std::string& source, Dice& dice) {
  const size_t line = any_place_of(contains(source, "\n__kernel") ? "\n__kernel" : "\nkernel", source, dice);
  return line == npos ? source.size() : line + 1;
}

/// Each ^ stands for a number that no other addition has.
const Strings additions{
    "kernel void added^(global float* p) { *p = sin(*p) * ^; }\n",
    "constant int table^[] = {^, 2, 3};\nkernel void added^(global int* p) { *p = table^[*p % 3]; }\n",
    "static constant int table^[] = {^, 5};\nkernel void added^(global int* p) { *p = table^[*p & 1]; }\n",
    "constant float unused^ = ^;\n",
    "typedef struct { int a[^]; } Type^;\nkernel void added^(global Type^* p) { p[1] = p[0]; }\n",
    "kernel void added^(global int* p) { int t[] = {^, 1, 4, 1}; local int l[4]; l[*p] = t[*p]; *p = l[0]; }\n",
    "float helper^(float x) { return x * ^; }\n",
    "__attribute__((work_group_size_hint(4, 1, 1)))\n",
    "__attribute__((reqd_work_group_size(4, 1, 1)))\n"};

void move_or_remove_kernel(std::string& source, Dice& dice) {
  const size_t start = start_of_any_kernel(source, dice);
  const size_t end = source.find("\n}", start);
  if (end == npos) return;
  const std::string kernel = source.substr(start, end + 2 - start);
  source.erase(start, kernel.size());
  if (dice.chance(60)) source += "\n" + kernel + "\n";
}

void change_digit(std::string& text, Dice& dice) {
  const size_t digit = text.find_first_of("0123456789", dice.below(text.size() + 1));
  const bool is_in_name = digit != npos && digit > 0 && is_identifier_character(text[digit - 1]);
  if (digit != npos && !is_in_name) text[digit] = static_cast<char>('1' + dice.below(7));
}

void change_type(std::string& text, Dice& dice) {
  const size_t type = any_place_of(" int ", text, dice);
  if (type != npos) text.replace(type + 1, 3, dice.any_of({"uint", "long", "short"}));
}

}  // namespace

void add_to_code(ProgramTexts& texts, Dice& dice) {
  if (dice.chance(20)) {
    texts.options.push_back(dice.any_of(
        {"-cl-mad-enable", "-cl-fast-relaxed-math", "-cl-denorms-are-zero", "-cl-opt-disable", "-cl-no-signed-zeros"}));
    return;
  }
  const size_t place = start_of_any_kernel(texts.source, dice);
  texts.source.insert(place, replace_all(dice.any_of(additions), "^", std::to_string(1 + dice.below(900))));
}

void alter_code(ProgramTexts& texts, Dice& dice) {
  if (dice.chance(25)) return move_or_remove_kernel(texts.source, dice);
  const bool is_in_source = dice.chance(70) || texts.headers.empty();
  std::string& text =
      is_in_source ? texts.source : std::next(texts.headers.begin(), dice.below(texts.headers.size()))->second;
  if (dice.chance(30)) return change_type(text, dice);
  change_digit(text, dice);
}

}  // namespace clkiln
