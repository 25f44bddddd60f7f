#include "runtime/cache/key/normal/normal_form.h"

#include <algorithm>

#include "runtime/cache/key/key_options.h"
#include "runtime/cache/key/normal/normal_texts.h"
#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

using About = Fact::About;
using Facts = std::vector<Fact>;

/// It is raised whenever an earlier release may have given one form to builds that differ.
constexpr std::string_view form_version = "1";

void check_option(const Option& option) {
  const bool turns_warnings_on =
      matches_any({"-W*", "-pedantic*", "-std=*"}, option.flag) && !matches_any({"-Werror", "-Wno-*"}, option.flag);
  if (puts_paths_in_code(option) || turns_warnings_on)
    throw NoNormalForm(fmt::format("it has the option {}", option.flag));
}

/// The macros of the options, as a text would define them.
std::string definitions_in(const std::vector<Reading>& readings) {
  std::string text;
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      check_option(option);
      for (std::string value : option.flag == "-D" ? readings_of_value(option.value) : Strings()) {
        if (const size_t equals = value.find('='); equals != npos) value[equals] = ' ';
        text += fmt::format("#define {}\n", replace_all(value, "\\", " "));
      }
    }
  }
  return text;
}

bool is_definition(const Fact& fact) {
  return fact.about == About::option && fact.name.empty() && matches_any({"-D*", "-U*"}, fact.value);
}

/// The compiler takes all of them before any file, and their order matters only among those of one name.
void sort_definitions(Facts& facts) {
  Facts definitions;
  for (const Fact& fact : facts) {
    if (!is_definition(fact)) continue;
    const std::string_view operand = skip_blanks(std::string_view(fact.value).substr(2));
    const std::string_view name = identifier_at(operand, 0);
    if (name.empty()) return;
    const bool is_one = fact.value.starts_with("-D") && !contains(operand, "=");
    definitions.push_back({About::option, fmt::format("macro {}", name),
                           fmt::format("{}{}{}", fact.value.substr(0, 2), operand, is_one ? "=1" : "")});
  }
  std::ranges::stable_sort(definitions, {}, &Fact::name);
  std::erase_if(facts, is_definition);
  std::ranges::move(definitions, std::back_inserter(facts));
}

void normalise_texts(Facts& facts, const Recipe& recipe, const std::string& definitions) {
  if (std::ranges::count(facts, About::source, &Fact::about) != 1) throw NoNormalForm("its source has a NUL byte");
  const std::string whole = recipe.text();
  // An application may count the NUL that ends its string, and the compiler then finds that after the last line.
  const std::string_view source = without_cache_defeater(before_nul(whole));
  const size_t nuls = whole.size() - before_nul(whole).size();
  if (nuls > 0 && !source.ends_with('\n')) throw NoNormalForm("its last line has a NUL byte");
  std::vector<std::string_view> texts{source};
  for (const EmbeddedHeader& header : recipe.headers) texts.emplace_back(header.text);
  for (const FoundHeader& header : recipe.files) texts.emplace_back(*header.text);
  texts.emplace_back(definitions);
  const Strings digests = normal_digests(texts);
  auto next = digests.begin();
  for (Fact& fact : facts) {
    if (fact.about == About::source) fact.value = fmt::format("{} {}", *next++, nuls);
    if (fact.about == About::embedded_header) fact.value = *next++;
    if (fact.about == About::header) fact.value.replace(0, digest("").size(), *next++);
  }
}

void normalise_link(Facts& facts, const Recipe& recipe) {
  auto input = recipe.inputs.begin();
  for (Fact& fact : facts) {
    if (fact.about != About::input) continue;
    if (input->normal_key.empty()) throw NoNormalForm("an input has no normal form");
    fact.value = (input++)->normal_key;
  }
}

bool has_number_after(std::string_view text, std::string_view mark) {
  for (size_t at = 0; (at = text.find(mark, at)) != npos;) {
    at += mark.size();
    if (at < text.size() && is_digit(text[at])) return true;
  }
  return false;
}

}  // namespace

KeyInputs normal_form(const KeyInputs& inputs, const Recipe& recipe) {
  if (!recipe.layers_below.empty()) throw NoNormalForm("a layer below clkiln reads it too");
  if (recipe.language != Language::opencl_c) throw NoNormalForm("it is no text");
  KeyInputs normal{.facts = inputs.facts};
  const std::string definitions =
      definitions_in(readings_of_options(joined_options(inputs.all_options, recipe.internal_options)));
  if (recipe.step == Step::link)
    normalise_link(normal.facts, recipe);
  else
    normalise_texts(normal.facts, recipe, definitions);
  if (readings_of_options(recipe.options).size() == 1) sort_definitions(normal.facts);
  normal.facts.push_back({About::rules, "normal form", std::string(form_version)});
  return normal;
}

bool log_may_show_positions(const Recipe& recipe, std::string_view log) {
  // A hit puts its own options where a log quotes all of them.
  std::string rest = recipe.options.empty() ? std::string(log) : replace_all(log, recipe.options, "");
  rest = replace_all(rest, "<unknown>:0:0:", "");  // a back end's remark, without debug information
  rest = replace_all(rest, " (", " ");             // a line number follows its file's name directly
  return has_number_after(rest, ":") || has_number_after(rest, "(") || has_number_after(lower_case(rest), "line ") ||
         contains(rest, "-D") || contains(rest, "-U") || contains(rest, " generated.");
}

bool may_show_positions(const Recipe& recipe, const ProgramAnswers& answers, std::string_view binary) {
  const std::string all_answers = pack(answers);
  // Debug information, however it was asked for, and the names that Clang gives to types without one.
  const auto is_found = [&](const char* mark) { return find_in(binary, mark) != npos || contains(all_answers, mark); };
  return std::ranges::any_of(Names{".debug_line", "Debug Info Version", "DebugInfo", "SPIRV.debug", "\t.loc\t",
                                   "\t.loc ", "(unnamed", "(anonymous", "(lambda at"},
                             is_found) ||
         log_may_show_positions(recipe, answers.log()) || !answer_to(answers.info, CL_PROGRAM_SOURCE).text().empty() ||
         !answer_to(answers.info, CL_PROGRAM_IL).bytes.empty();
}

KeyInputs back_end_inputs(KeyInputs inputs) {
  std::erase_if(inputs.facts, [](const Fact& fact) {
    // Back ends look for their options in the whole string, and so find them in a macro's value too.
    if (is_definition(fact)) return fact.value.find('-', 1) == npos;
    return fact.about == About::source || fact.about == About::header || fact.about == About::embedded_header ||
           fact.about == About::input;
  });
  inputs.facts.push_back({About::rules, "back end", std::string(form_version)});
  return inputs;
}

}  // namespace clkiln
