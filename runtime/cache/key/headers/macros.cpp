#include "runtime/cache/key/headers/macros.h"

#include <algorithm>
#include <optional>
#include <set>

#include "runtime/cache/key/bypass.h"
#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

struct Token {
  std::string text;
  bool after_space = false;
  /// Macros that made this token, and so must not expand in it again.
  std::vector<std::string_view> hidden = {};
};
using Tokens = std::vector<Token>;

size_t token_size(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') {
    size_t end = 1;
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    size_t end = 1;
    while (end < text.size() &&
           (is_identifier_character(text[end]) || text[end] == '.' ||
            ((text[end] == '+' || text[end] == '-') && contains("eEpP", text.substr(end - 1, 1))))) {
      ++end;
    }
    return end;
  }
  for (const std::string_view punctuator : {"%:%:", "...", "##", "%:"}) {
    if (text.starts_with(punctuator)) return punctuator.size();
  }
  return std::max<size_t>(1, identifier_at(text, 0).size());
}

Tokens tokenize(std::string_view text) {
  Tokens tokens;
  for (std::string_view rest; !(rest = skip_blanks(text)).empty();) {
    tokens.push_back({std::string(rest.substr(0, token_size(rest))), rest.size() != text.size()});
    text = rest.substr(tokens.back().text.size());
  }
  return tokens;
}

std::string spelled(const Tokens& tokens) {
  std::string text;
  for (const Token& token : tokens) text += (token.after_space && !text.empty() ? " " : "") + token.text;
  return text;
}

bool is_paste(const Token& token) { return token.text == "##" || token.text == "%:%:"; }

/// The built-in functions of OpenCL C, and some more names that start as they do.
bool is_builtin_function(std::string_view name) {
  // clang-format off
  return matches_any({
      "abs", "abs_diff", "acos*", "add_sat", "all", "any", "asin*", "async_work_group_*", "atan*", "atom_*",
      "atomic_*", "bit_reverse", "bitfield_*", "bitselect", "cbrt", "ceil", "clamp", "clz", "convert_*", "copysign",
      "cos*", "cross", "ctz", "degrees", "distance", "dot*", "erf", "erfc", "exp*", "fabs", "fast_*", "fdim", "floor",
      "fma", "fmax*", "fmin*", "fmod", "fract", "frexp", "get_*", "hadd", "half_*", "hypot", "ilogb",
      "intel_sub_group_*", "isequal", "isfinite", "isgreater*", "isinf", "isless*", "isnan", "isnormal", "isnotequal",
      "isordered", "isunordered", "ldexp", "length", "lgamma*", "log", "log10", "log1p", "log2", "logb", "mad",
      "mad24", "mad_*", "max", "maxmag", "mem_fence", "min", "minmag", "mix", "modf", "mul24", "mul_hi", "nan",
      "native_*", "nextafter", "normalize", "popcount", "pow*", "prefetch", "radians", "read_image*",
      "read_mem_fence", "remainder", "remquo", "rhadd", "rint", "rootn", "rotate", "round", "rsqrt", "select",
      "shuffle*", "sign", "signbit", "sin*", "smoothstep", "sqrt", "step", "sub_group_*", "sub_sat", "tan*", "tgamma",
      "trunc", "upsample", "vload*", "vstore*", "wait_group_events", "work_group_*", "write_image*",
      "write_mem_fence"}, name);
  // clang-format on
}

struct Definition {
  explicit Definition(std::string_view text) : name(identifier_at(text, 0)), body(tokenize(text.substr(name.size()))) {
    takes_arguments = text.substr(name.size()).starts_with('(');
    if (!takes_arguments) return;
    const auto close = std::ranges::find(body, ")", &Token::text);
    for (auto token = body.begin() + 1; token < close; ++token) {
      variadic = token->text == "...";
      if (variadic && matches_any({"(", ","}, (token - 1)->text)) parameters.emplace_back("__VA_ARGS__");
      if (!variadic && token->text != ",") parameters.push_back(token->text);
    }
    body.erase(body.begin(), close == body.end() ? close : close + 1);
  }

  std::string_view name;
  Tokens body;
  Strings parameters;
  bool takes_arguments = false;
  bool variadic = false;
};

}  // namespace

bool driver_may_define(std::string_view name) {
  const bool reserved = name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
  return reserved ||
         matches_any(
             {"CL_*",      "CLK_*",    "FLT_*",      "DBL_*",     "HALF_*",   "M_*",      "FP_*",       "POCL_*",
              "LLVM_*",    "CLANG_*",  "ATOMIC_*",   "cl_khr_*",  "cl_ext_*", "cl_exp_*", "cl_intel_*", "cl_amd_*",
              "cl_nv_*",   "cl_arm_*", "cl_clang_*", "cl_pocl_*", "cles_*",   "*_MAX",    "*_MIN",      "CHAR_BIT",
              "HUGE_VAL*", "INFINITY", "MAXFLOAT",   "NAN",       "NULL",     "linux",    "unix",       "i386"},
             name);
}

/// Expands one text under each combination of definitions in turn.
class Macros::Expander {
 public:
  explicit Expander(Macros& macros) : macros_(macros) {}

  Tokens expand(Tokens input, int depth = 0) {
    std::ranges::reverse(input);  // the next token is at the back
    Tokens output;
    while (!input.empty()) {
      spend(depth > 200 ? npos : 1 + input.back().hidden.size() + choices_.size());
      Token token = std::move(input.back());
      input.pop_back();
      const auto macro = definition_for(token);
      std::vector<Tokens> arguments;
      if (!macro || (macro->takes_arguments && !take_arguments(*macro, input, token, arguments))) {
        output.push_back(std::move(token));
        continue;
      }
      Tokens replacement = substitute(*macro, arguments, depth);
      token.hidden.push_back(macro->name);
      for (Token& made : replacement) {
        made.hidden.insert(made.hidden.end(), token.hidden.begin(), token.hidden.end());
        spend(made.hidden.size() + made.text.size());
      }
      if (!replacement.empty()) replacement.front().after_space = token.after_space;
      if (replacement.empty() && !input.empty()) input.back().after_space |= token.after_space;
      input.insert(input.end(), replacement.rbegin(), replacement.rend());
    }
    return output;
  }

  /// Moves on to the next combination; false after the last.
  bool advance() {
    while (!choices_.empty() && choices_.back().taken == choices_.back().among->size()) choices_.pop_back();
    if (!choices_.empty()) ++choices_.back().taken;
    return !choices_.empty();
  }

 private:
  struct Choice {
    const std::vector<std::string_view>* among;
    size_t taken;  ///< one past the last stands for "not defined"
  };

  void spend(size_t work) { macros_.spend(work); }

  std::optional<Definition> definition_for(const Token& token) {
    if (std::ranges::count(token.hidden, token.text) > 0) return std::nullopt;
    if (is_identifier_character(token.text[0]) && !is_digit(token.text[0]) && driver_may_define(token.text)) {
      throw Bypass(fmt::format("computes a header's name from {}, which the driver may define", token.text));
    }
    const std::vector<std::string_view>* among = macros_.definitions_of(token.text);
    if (among == nullptr) return std::nullopt;
    auto choice = std::ranges::find(choices_, among, &Choice::among);
    if (choice == choices_.end()) choice = choices_.insert(choice, {among, 0});
    if (choice->taken == among->size()) return std::nullopt;
    spend((*among)[choice->taken].size());
    return Definition((*among)[choice->taken]);
  }

  bool take_arguments(const Definition& macro, Tokens& input, Token& name, std::vector<Tokens>& arguments) {
    if (input.empty() || input.back().text != "(") return false;
    arguments.emplace_back();
    int depth = 0;
    for (auto token = input.rbegin() + 1; token != input.rend(); ++token) {
      spend(1);
      if (depth == 0 && token->text == ")") {
        std::erase_if(name.hidden, [&](auto hidden) { return std::ranges::count(token->hidden, hidden) == 0; });
        input.erase(token.base() - 1, input.end());
        arguments.resize(macro.parameters.size());
        return true;
      }
      depth += static_cast<int>(token->text == "(") - static_cast<int>(token->text == ")");
      if (depth == 0 && token->text == "," && !(macro.variadic && arguments.size() == macro.parameters.size())) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(*token);
      }
    }
    return false;
  }

  Tokens substitute(const Definition& macro, const std::vector<Tokens>& arguments, int depth) {
    const Tokens& body = macro.body;
    const auto argument_at = [&](size_t i) -> const Tokens* {
      const auto found = std::ranges::find(macro.parameters, i < body.size() ? body[i].text : "");
      return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
    };
    Tokens result;
    bool can_paste_onto = false;
    for (size_t i = 0; i < body.size(); ++i) {
      if (is_paste(body[i])) continue;
      const bool pasted = i > 0 && is_paste(body[i - 1]);
      const bool after_space = body[i].after_space;
      Tokens piece{body[i]};
      if (matches_any({"#", "%:"}, body[i].text) && argument_at(i + 1) != nullptr) {
        piece = {{'"' + replace_all(spelled(*argument_at(++i)), "\"", "\\\"") + '"'}};
      } else if (const Tokens* argument = argument_at(i)) {
        piece = pasted || (i + 1 < body.size() && is_paste(body[i + 1])) ? *argument : expand(*argument, depth + 1);
      }
      if (!piece.empty() && !pasted) piece.front().after_space = after_space;
      const bool joins = pasted && can_paste_onto && !piece.empty();
      if (joins) result.back() = {result.back().text + piece.front().text, result.back().after_space};
      spend(piece.size() + macro.parameters.size() + (joins ? result.back().text.size() : 0));
      result.insert(result.end(), piece.begin() + (joins ? 1 : 0), piece.end());
      can_paste_onto = !piece.empty() || (pasted && can_paste_onto);
    }
    return result;
  }

  Macros& macros_;
  std::vector<Choice> choices_;
};

void Macros::spend(size_t work) {
  if (work >= budget_) throw Bypass("computes a header's name in too many ways");
  budget_ -= work;
}

bool Macros::may_define(std::string_view name) const {
  return definitions_.contains(name) || driver_may_define(name) ||
         (!builtin_prefix_.empty() && is_builtin_function(name));
}

const std::vector<std::string_view>* Macros::definitions_of(const std::string& name) {
  if (!builtin_prefix_.empty() && is_builtin_function(name)) {
    const auto [renaming, is_new] = renamings_.insert(fmt::format("{0} {1}{0}", name, builtin_prefix_));
    if (is_new) add(*renaming);
  }
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? nullptr : &found->second;
}

void Macros::add(std::string_view definition) {
  auto& known = definitions_[identifier_at(definition, 0)];
  if (known.size() > 64 || std::ranges::count(known, definition) == 0) known.push_back(definition);
}

Strings Macros::expansions(std::string_view text) {
  std::set<std::string> results;
  const Tokens tokens = tokenize(text);
  Expander expander(*this);
  do {
    const std::string result = spelled(expander.expand(tokens));
    spend(result.size());
    results.insert(result);
    results.insert(replace_all(result, " ", ""));  // compilers differ in where an expansion leaves spaces
  } while (expander.advance());
  return {results.begin(), results.end()};
}

}  // namespace clkiln
