#include "tools/lib/checks/audit_cases.h"

#include "runtime/cache/key/key_options.h"
#include "runtime/model/sample_il.h"
#include "runtime/support/os/files.h"
#include "tools/lib/checks/dice.h"

namespace clkiln {
namespace {

// ^ stands for a header's name, and ~ for its stem.
const Strings ways_to_include{
    "#include \"^\"",
    "#include <^>",
    "%:include \"^\"",
    "?\?=include \"^\"",
    "#inc\\\nlude \"^\"",
    "#inc\\ \r\nlude <^>",
    "/* a\n*/ # /**/ include /**/ \"^\" // b",
    "#import \"^\"",
    "#include_next <^>",
    "\f\t#\tinclude\"^\"",
    "#include \"@/one/^\"",
    "#include \"../one/^\"",
    "#include \"sub/^\"",
    "#include \"link/../^\"",
    "// \\\n#include \"^\"",
    "#if 0\nit's\n#endif\n#include \"^\"",
    "#define OPEN \"/*\"\n#include \"^\"\n// */",
    "#ifdef FLAG\n#include \"^\"\n#else\n#include <c.h>\n#endif",
    "#undef N\n#define N \"^\"\n#include N",
    "#undef N\n#define N <^>\n#include N",
    "#include STR(^)",
    "#include STR(ROOT/^)",
    "#include STR(CAT(~,).h)",
    "#ifdef FROM_OPTION\n#include FROM_OPTION\n#endif",
};
/// These go on when the file is missing.
const Strings ways_to_look{
    "#if __has_include(\"^\")\n#endif",
    "#if __has_include(<^>)\n#include <^>\n#endif",
    "#if __has_include_next(<^>)\n#endif",
    "#if __has_include(\"../^\") || __has_include(\"../../../^\")\n#endif",
    "#if __has_include(STR(ROOT/^))\n#endif",
    "#if __has_include(STR(min/^))\n#endif",
    "#if defined(__has_include) && __has_include ( \"^\" )\n#endif",
    "#define is_defined 1\n#if is_defined && __has_include(\"^\")\n#endif",
    "#if !undef && !define && __has_include(\"^\")\n#endif",
    "#if 0\n#elif(__has_include(\"^\"))\n#endif",
    "#if __has_include(<stdint.h>) && __has_include(<opencl-c-base.h>)\n#endif",
    "#if __has_include(\"sub\\^\")\n#endif",
    "#line 7 \"^\"",
    "#ifdef __has_embed\n#if __has_embed(\"^\")\n#endif\n#endif",
};
/// Most of these must be refused, so they are rare.
const Strings ways_to_hide{
    "#define HAS_~ __has_include(\"^\")\n#if HAS_~\n#endif",
    "#pragma GCC dependency \"^\"",
    "_Pragma(\"clang dependency \\\"^\\\"\")",
    "#define HAS __has_include\n#if HAS(\"^\")\n#endif",
    "#define HAS(x) __has_include(x)\n#if HAS(\"^\")\n#endif",
    "#if CAT(__has_, include)(\"^\")\n#endif",
    "#if CAT(_, _has_include)(\"^\")\n#endif",
    "#define DO(x) _Pragma(#x)\nDO(GCC dependency \"^\")",
    "#if __has_include(<sub//^>)\n#endif",
    "#if __has_include(STR(__OPENCL_VERSION__/^))\n#endif",
    "__asm__(\".inc\" \"bin \\\"^\\\"\");",
    "__asm__(STR(.INCLUDE \"^\"));",
    "#pragma clang module import ~",
};
const Strings stems{"a", "b", "c"};
const Strings plain_folders{".", "one", "two", "one/sub", "sub"};
const Strings odd_folders{"it's", "a b", "a", "back\\slash", "\"one\"", "'two'", "q\"x", "caf\xc3\xa9", "x-Itwo"};

class CaseMaker {
 public:
  explicit CaseMaker(uint64_t seed) : dice_(seed) {}

  AuditCase make() {
    Recipe& recipe = made_.recipe;
    if (dice_.chance(2)) return {.recipe = {.language = Language::il, .sources = {sample_il()}, .options = options()}};
    recipe.options = options();
    for (const std::string& folder : plain_folders) fill(folder);
    made_.files.push_back({"link", "-> one/sub"});
    if (dice_.chance(20)) {
      recipe.step = Step::compile;
      for (size_t left = dice_.below(3); left > 0; --left)
        recipe.headers.push_back({dice_.any_of({"", "", "sub/", "./"}) + stems[left] + ".h", header()});
    }
    // Most compiles end after preprocessing, since the later phases take long and read the same files each time.
    recipe.sources = {"#define STR2(x) #x\n#define STR(x) STR2(x)\n#define CAT(x, y) x##y\n" + lines(4) +
                      (dice_.chance(90) ? "#error enough\n" : "kernel void k(global float* v) { *v = sin(*v); }\n")};
    return made_;
  }

 private:
  std::string lines(size_t most) {
    std::string text;
    for (size_t left = dice_.below(most) + 1; left > 0; --left) {
      const Strings& ways = dice_.below(300) == 0 ? ways_to_hide : dice_.chance(45) ? ways_to_look : ways_to_include;
      const std::string stem = dice_.any_of(stems);
      text += replace_all(replace_all(dice_.any_of(ways), "^", stem + ".h"), "~", stem);
      text += dice_.any_of({"\n", "\n", "\r\n"});
    }
    return text;
  }

  std::string header() {
    const std::string mark = dice_.any_of({"", "", "\xef\xbb\xbf"});
    const std::string guard = fmt::format("G{}", guards_++);
    return fmt::format("{0}#ifndef {1}\n#define {1}\n{2}#endif\n", mark, guard, dice_.chance(50) ? lines(2) : "");
  }

  void fill(const std::string& folder) {
    for (const std::string& stem : stems) {
      if (dice_.chance(folder == "." ? 40 : 80)) made_.files.push_back({folder + "/" + stem + ".h", header()});
    }
  }

  std::string folder() {
    const bool odd = dice_.chance(25);
    const std::string name = dice_.any_of(odd ? odd_folders : plain_folders);
    if (odd) fill(name);
    const std::string start = dice_.any_of({"", "@/", "@/", "./"});
    const std::string path = start + name + dice_.any_of({"", "", "/"});
    const std::string quote = dice_.chance(odd ? 40 : 85) ? "" : dice_.any_of({"\"", "\"", "'", "\\"});
    return quote == "\\" ? replace_all(replace_all(path, " ", "\\ "), "'", "\\'") : quote + path + quote;
  }

  std::string option() {
    const size_t kind = dice_.below(20);
    if (kind < 10) {
      const std::string flag = dice_.any_of({"-I ", "-I ", "-I", "-I  "});
      return flag + folder();
    }
    if (kind < 12) return dice_.any_of({"-DFLAG", "-D FROM_OPTION=<b.h>", "-DFROM_OPTION=\"b.h\"", "-UFLAG"});
    if (kind < 14) return "-D ROOT=" + folder();
    if (kind < 15) {
      const std::string flag = dice_.any_of({"-s ", "-s ", "-include ", "-imacros "});
      return flag + dice_.any_of({"", "@/"}).append(dice_.any_of(plain_folders)) + "/a.h";
    }
    if (kind < 16) {
      const std::string flag = dice_.any_of({"-isystem ", "-iquote ", "-idirafter ", "-Wf,-I", "-Wp,-I", "-I=", "-F"});
      return flag + folder();
    }
    if (kind < 17)
      return dice_.any_of(
          {"-DX=\"1 -Itwo\"", "-DX='a", "-DX=\"a b\"", "-DX=\\\"", "\"-Itwo\"", "-DX=a\\", "-I one/a.h"});
    const std::string flag = dice_.any_of(strings_of(modelled_flags));
    if (flag == "-cl-std=*") return "-cl-std=" + dice_.any_of({"CL1.1", "CL2.0", "CL3.0", "CLC++", "CLC++2021"});
    return flag.ends_with('*') ? dice_.any_of({"-cl-opt-disable", "-cl-fast-relaxed-math", "-Wall", "-fno-builtin"})
                               : flag;
  }

  std::string options() {
    std::string text = dice_.chance(70) ? "-I one -DROOT=two" : "-D ROOT=@/two";
    for (size_t left = dice_.below(4); left > 0; --left) {
      text += dice_.chance(90) ? " " : dice_.any_of({"  ", "\t", "\n", " \r\n"});
      text += option();
    }
    return text;
  }

  Dice dice_;
  AuditCase made_;
  size_t guards_ = 0;
};

}  // namespace

AuditCase random_audit_case(uint64_t seed) {
  AuditCase made = CaseMaker(seed).make();
  made.name = fmt::format("seed {}", seed);
  return made;
}

std::vector<EmbeddedHeader> nested_config_files(const std::string& path) {
  const std::string folder = folder_of(path);
  return {{path, "@pulled-in.cfg\n"},
          {folder + "/pulled-in.cfg", "-include <CFGDIR>/pulled-in.h\n"},
          {folder + "/pulled-in.h", "#define PULLED_IN 1\n"}};
}

std::vector<AuditCase> fixed_audit_cases(const DriverRow& row) {
  const Recipe kernel{.sources = {"kernel void k(global int* out) { out[get_global_id(0)] = 1; }\n"}};
  const Recipe calling_built_ins{.sources = {"kernel void k(global float* v) { *v = erf(*v) + pow(*v, *v); }\n"}};
  std::vector<AuditCase> cases{{"config files that pull in others", kernel},
                               {.name = "a launch", .recipe = calling_built_ins, .is_launched = true},
                               {"a build from IL", {.language = Language::il, .sources = {sample_il()}}}};
  for (const std::string& path : strings_of(row.compiler.config_files)) {
    if (!contains(path, "/") && !path.starts_with('$'))
      std::ranges::copy(nested_config_files(path), std::back_inserter(cases[0].files));
  }
  if (row.environment.reread_variables.size() == 0 || row.environment.keeps_first_values) return cases;
  for (const char* name : {"a first build with a variable", "a second build with a variable"})
    cases.push_back({name, {.sources = {"#error enough\n"}}, {}, strings_of(row.environment.reread_variables)});
  return cases;
}

}  // namespace clkiln
