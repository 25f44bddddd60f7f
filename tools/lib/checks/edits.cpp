#include "tools/lib/checks/edits.h"

#include <algorithm>

#include "runtime/cache/key/headers/scan.h"
#include "runtime/support/os/files.h"
#include "tools/lib/checks/code_edits.h"

namespace clkiln {
namespace {

const std::string shared_header = R"(/*
 * Helpers that the kernels share.
 */
#ifndef V_H
#define V_H
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define SAME(x) x
#define SWAP(a, b) \
  do {             \
    int t = a;     \
    a = b; b = t;  \
  } while (0)
#if 0
  This isn't compiled.
#endif
typedef struct { int low, high; } Range;  // both ends count
static int fold(int x, Range r) { return x < r.low ? r.low : x > r.high ? r.high : x; }
#endif
)";

/// The gaps are for declarations, the case's number, and statements.
constexpr std::string_view source_with_gaps = R"(// A prefix sum over one work-group.
#include "v.h"
{}
kernel void k(global int* out) {{
  local int tile[4];
  const int here = get_local_id(0);
  int x = A + 10 * B, y = {} - -C;
  SWAP(x, y);
  tile[here] = fold(x + here, (Range){{0, 1 << 20}});
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < 3; ++i)
    y += i <= here ? tile[i] : (int)sizeof("a  /* b */");
  {}
  out[get_global_id(0)] = x + y;
}}
)";

/// A way in which a position or a comment can show.
struct Trap {
  std::string declarations;
  std::string statements;
  std::string option;
};

const std::array fixed_traps{
    Trap{"#define S_(x) #x\n#define S(x) S_(x)\n#define NONE", "y += sizeof(S(a + b NONE+ PASTE(c, d) -e));"},
    Trap{"#define WAIT(c) while (c)", "WAIT((y += 7) < x);\n  y += 1;"},
    Trap{"#define NOTHING ;", "if (x > y) NOTHING"},
    Trap{"", "if (x > y)\n    x += 1;\n  y += 1;"},
    Trap{"#pragma clang diagnostic warning \"-Wall\"", "if (x > y)\n    x += 1;\n  y += 1;"},
    Trap{"#warning mind the gap", ""},
    Trap{"", "x = - 1; x == y;"},
    Trap{"kernel void other(global struct { int a; }* p) { p->a = 1; }", "", "-cl-kernel-arg-info"},
    Trap{"#line 3", "while ((y += 7) < x);\n  y += 1;"},
    Trap{"", "", "-g"},
};

/// Makes traps in which macros bring a telling word, or the parts of a statement without a body, to the compiler.
class TrapMaker {
 public:
  explicit TrapMaker(Dice& dice) : dice_(dice) {}

  Trap make() {
    const size_t kind = dice_.below(10);
    if (kind < 3) return fixed_traps[dice_.below(fixed_traps.size())];
    if (kind < 6)
      add_position();
    else
      add_empty_body();
    return trap_;
  }

 private:
  void add_position() {
    const std::string use = dice_.any_of({"y += ^;", "_Pragma(\"pack(^)\")"});
    if (use.starts_with('y')) {
      const std::string call = dice_.any_of({"", "", "__builtin_LINE", "__builtin_COLUMN"});
      const std::string position = call.empty() ? disguised("__LINE__") : disguised(call) + "()";
      trap_.statements = replace_all(use, "^", handed_on(position));
      return;
    }
    // It comes on the fourth line, since the number must be a power of two.
    const std::string pragma = replace_all(use, "^", dice_.chance(70) ? "__LINE__" : pasted("__LINE__"));
    trap_.declarations = "\n" + pragma + "\ntypedef struct { char c; long l; } Packed;";
    trap_.statements = "y += sizeof(Packed);";
  }

  void add_empty_body() {
    const std::string keyword = dice_.any_of({"if", "if", "switch", "while", "for"});
    const std::string condition = keyword == "for" ? "(; y < x; y += 7)" : "((y += 7) < x ? 1 : 0)";
    const std::string word = dice_.chance(40) ? disguised(keyword) : keyword;
    const std::string head = word + " " + (dice_.chance(20) ? handed_on(condition) : condition);
    const std::string gap = dice_.any_of({"", "", "", "_Pragma(\"unknown\")"});
    trap_.statements = handed_on(head) + gap + "\n  ;\n  { y += 1; }";
  }

  std::string pasted(const std::string& word) {
    const size_t cut = 1 + dice_.below(word.size() - 1);
    return fmt::format("PASTE({}, {})", word.substr(0, cut), word.substr(cut));
  }
  std::string disguised(const std::string& word) { return dice_.chance(50) ? pasted(word) : handed_on(word); }

  /// Expands to `text`, through a macro's argument or body, an option, or none of these.
  std::string handed_on(const std::string& text) {
    const size_t way = dice_.below(5);
    if (way < 2) return fmt::format("SAME({})", text);
    if (way == 4) return text;
    std::string name = fmt::format("HANDED_{}", macros_++);
    if (way == 2 && trap_.option.empty() && !contains(text, " "))
      trap_.option = fmt::format("-D{}={}", name, text);
    else
      trap_.declarations += fmt::format("#define {} {}\n", name, text);
    return name;
  }

  Dice& dice_;
  Trap trap_;
  size_t macros_ = 0;
};

const Strings harmless_insertions{
    " ",          "\t",   "\n",    "\n\n      ", "/* a note */", "/* two\n   lines */", "// a note\n", "/* \xc2\xa9 */",
    "/* \xe9 */", "/**/", " \\\n", "// it's\n"};
const Strings other_insertions{
    "\\\n", "\\ \n", "/* /* */", "// goes on \\\n", "/* *\\\n/",           "?\?/\n", "// ?\?/\n", "/*",
    "\f",   "\r",    "\xc2\xa0", "/* *\\ \n/",      "\n#define UNUSED 1\n"};

class Editor {
 public:
  explicit Editor(uint64_t seed) : dice_(seed) {}

  ProgramTexts original(uint64_t seed, const DriverRow& row) {
    const Trap trap = dice_.chance(60) ? TrapMaker(dice_).make() : Trap();
    ProgramTexts texts{fmt::format(fmt::runtime(source_with_gaps), trap.declarations, seed % 100000, trap.statements),
                       {{"v.h", shared_header}},
                       {"-I @/one", "-DA=1", "-DB=2", "-DC", trap.option}};
    if (dice_.chance(20) && !row.options.warning_options_last) texts.options.emplace_back("-Werror");
    std::erase(texts.options, "");
    return texts;
  }

  ProgramTexts edited(ProgramTexts texts) {
    // Chance would seldom pick the one line break that a trap depends on.
    if (dice_.chance(30)) texts.source = replace_all(texts.source, "\n  ;", " ;");
    for (size_t left = 1 + dice_.below(3); left > 0; --left) {
      if (dice_.chance(20))
        edit_options(texts.options);
      else
        edit_text(dice_.chance(70) || texts.headers.empty()
                      ? texts.source
                      : std::next(texts.headers.begin(), dice_.below(texts.headers.size()))->second);
    }
    return texts;
  }

  bool chance(size_t percent) { return dice_.chance(percent); }

 private:
  void edit_options(Strings& options) {
    std::string& one = options[dice_.below(options.size())];
    const size_t kind = dice_.below(10);
    if (kind < 5) return std::swap(one, options[dice_.below(options.size())]);
    if (kind < 7 && matches("-D[A-Z]*", one)) one.insert(2, " ");
    if (kind == 7 && one.ends_with('C')) one += "=1";
    if (kind > 7) options.insert(options.begin() + dice_.below(options.size()), dice_.any_of({"-DUNUSED", "-DA=3"}));
  }

  void edit_text(std::string& text) {
    if (text.empty()) return;
    const size_t anywhere = dice_.below(text.size());
    const size_t space = std::min(text.find_first_of(" \n", anywhere), text.size() - 1);
    const size_t line_end = std::min(text.find('\n', anywhere), text.size() - 1);
    // Most traps stand near the end of the kernel.
    const size_t late_space =
        text.find_last_of(" \n", text.size() - 1 - dice_.below(std::min<size_t>(text.size(), 90)));
    switch (dice_.below(12)) {
      case 0:
        text.insert(0, fmt::format("/* Copyright {}\n * All rights reserved.\n */\n", 1990 + dice_.below(40)));
        return;
      case 1:
        text = replace_all(text, "\n", "\r\n");
        return;
      case 2:
        text = replace_all(text, "\n  ", dice_.any_of({"\n", "\n\t", "\n    "}));
        return;
      case 3:
        text.insert(line_end + 1, dice_.any_of({"\n", "    ", "// a line\n"}));
        return;
      case 4:
        text.erase(dice_.chance(50) ? space : std::min(late_space, line_end), 1);
        return;
      case 5:
        text.insert(dice_.chance(70) ? space : anywhere, dice_.any_of(other_insertions));
        return;
      case 6:
        text.insert(dice_.chance(50) ? std::min(late_space, text.size()) : anywhere, dice_.any_of(harmless_insertions));
        return;
      case 7:
        text = replace_all(text, ";\n  y", ";\n    y");
        return;
      default:
        text.insert(space, dice_.any_of(harmless_insertions));
    }
  }

  Dice dice_;
};

/// `look` is the command that shows what the program does.
void add_calls(Script& script, const ProgramTexts& texts, bool links, const Strings& look) {
  for (const auto& [name, text] : texts.headers) script.push_back({"write", "one/" + name, text});
  script.push_back({"source", links ? "a" : "p", texts.source});
  script.push_back({links ? "compile" : "build", links ? "a" : "p", join(texts.options, " ")});
  if (links) script.insert(script.end(), {{"queries", "a"}, {"link", "p", "", "a"}, {"release", "a"}});
  script.insert(script.end(), {{"queries", "p"}, {"all-kernels", "p"}, look, {"release", "p"}});
}

void add_headers_of(const std::string& text, const std::string& folder, ProgramTexts& texts) {
  const Scan scan(text);
  for (const std::string_view include : scan.includes) {
    const Strings quoted = split(trim(include), "\"<>");
    if (quoted.empty() || contains(quoted[0], "..") || texts.headers.contains(quoted[0])) continue;
    const std::optional<std::string> header = read_file_if_present(folder + "/" + quoted[0]);
    if (!header) continue;
    texts.headers[quoted[0]] = *header;
    add_headers_of(*header, folder, texts);
  }
}

}  // namespace

ProgramTexts texts_of_file(const std::string& path) {
  ProgramTexts texts{read_file(path), {}, {"-I @/one", "-DUNUSED_A=1", "-DUNUSED_B=2", "-DUNUSED_C"}};
  add_headers_of(texts.source, folder_of(absolute_path(path)), texts);
  return texts;
}

std::array<Script, 2> calls_with_edits(uint64_t seed, const EditPlan& plan, const DriverRow& row) {
  Editor editor(seed);
  const bool is_ours = plan.programs.empty();
  const ProgramTexts original = is_ours ? editor.original(seed, row) : plan.programs[seed % plan.programs.size()];
  const bool links = editor.chance(10);
  // Nobody has told us what arguments the kernels of a file need.
  const Strings look = is_ours ? Strings{"run", "p", "4", "4"} : Strings{"code", "p"};
  std::array<Script, 2> calls;
  add_calls(calls[0], original, links, look);
  Dice dice(~seed);
  for (size_t i = 0; i < plan.edits; ++i) {
    ProgramTexts texts = editor.edited(original);
    if (dice.chance(is_ours ? 20 : 40)) add_to_code(texts, dice);
    if (!is_ours && dice.chance(60)) alter_code(texts, dice);
    add_calls(calls[1], texts, links, look);
  }
  return calls;
}

}  // namespace clkiln
