#include "tools/lib/replay/expressions.h"

#include <mujs.h>

#include <cmath>
#include <memory>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

/// Without the suffix that C allows it.
std::string_view plain_number(std::string_view number) {
  const bool is_hexadecimal = number.starts_with("0x") || number.starts_with("0X");
  return number.substr(0, number.find_last_not_of(is_hexadecimal ? "uUlL" : "uUlLfF") + 1);
}

/// JavaScript that has nothing but numbers, operators and a few functions.
std::string as_script(std::string_view expression, const Meanings& meanings, int depth) {
  std::string script;
  for (size_t at = 0; at < expression.size();) {
    const std::string word(identifier_at(expression, at));
    if (word.empty() && !contains("+-*/%<>=!&|^~?:(),. \t", expression.substr(at, 1)))
      fail("{} is no operator", expression[at]);
    if (word.empty())
      script += expression[at];
    else if (is_digit(word[0]))
      script += plain_number(word);
    else if (meanings.contains(word) && depth < 8)
      script += "(" + as_script(meanings.at(word), meanings, depth + 1) + ")";
    else if (matches_any({"min", "max", "ceil", "floor", "round", "abs", "sqrt", "pow"}, word))
      script += "Math." + word;
    else
      fail("{} stands for no number", word);
    at += std::max<size_t>(word.size(), 1);
  }
  return script;
}

}  // namespace

std::vector<double> values_of(const std::string& expression, const Meanings& meanings) {
  const std::string script = "[" + as_script(expression, meanings, 0) + "]";
  const std::unique_ptr<js_State, decltype(&js_freestate)> owned(js_newstate(nullptr, nullptr, 0), js_freestate);
  js_State* state = owned.get();
  const bool is_read = js_ploadstring(state, "", script.c_str()) == 0;
  if (is_read) js_pushundefined(state);
  if (!is_read || js_pcall(state, 0) != 0 || js_getlength(state, -1) == 0) fail("it is no expression");
  std::vector<double> values(js_getlength(state, -1));
  for (size_t index = 0; index < values.size(); ++index) {
    js_getindex(state, -1, static_cast<int>(index));
    if (js_isnumber(state, -1) == 0 && js_isboolean(state, -1) == 0) fail("it is no expression");
    values[index] = js_tonumber(state, -1);
    js_pop(state, 1);
    if (!std::isfinite(values[index])) throw NoValue("it divides by zero");
  }
  return values;
}

}  // namespace clkiln
