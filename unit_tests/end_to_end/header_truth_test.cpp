// Header discovery against a real preprocessor, on generated include trees. TEST_TREES sets how many.
#include <random>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/headers/discovery.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

// @ stands for a header's name, and ~ for its stem.
const Strings ways_to_include{"#include \"@\"",
                              "#include <@>",
                              "%:include \"@\"",
                              "?\?=include \"@\"",
                              "#inc\\\nlude \"@\"",
                              "#inc\\ \r\nlude <@>",
                              "/* a\n*/ # /**/ include /**/ \"@\" // b",
                              "#import \"@\"",
                              "#include_next <@>",
                              "#if __has_include(\"@\")\n#endif",
                              "#if __has_include_next(<@>)\n#endif",
                              "#if FLAG\n#include \"@\"\n#else\n#include <c.h>\n#endif",
                              "#undef N\n#define N \"@\"\n#include N",
                              "#undef N\n#define N <@>\n#include N",
                              "#include STR(@)",
                              "#include STR(ROOT/@)",
                              "#include STR(CAT(~,).h)",
                              "#include FROM_OPTION",
                              "#include \"../one/@\"",
                              "#include \"sub/@\"",
                              "// \\\n#include \"@\"",
                              "#if 0\nit's\n#endif\n#include \"@\"",
                              "const char* s = \"/*\";\n#include \"@\"\n// */",
                              "\f\t#\tinclude\"@\""};
const Strings stems{"a", "b", "c", "d"};
const Strings tree_folders{".", "one", "two", "one/sub", "two/sub", "sub"};

class HeaderTruth : public Machine {
 protected:
  const std::string& any_of(const Strings& choices) { return choices[random_() % choices.size()]; }
  std::string some_includes(size_t most) {
    std::string text;
    for (size_t left = random_() % most + 1; left > 0; --left) {
      const std::string& stem = any_of(stems);
      text += replace_all(replace_all(any_of(ways_to_include), "@", stem + ".h"), "~", stem) + any_of({"\n", "\r\n"});
    }
    return text;
  }
  std::mt19937 random_{1};
};

TEST_F(HeaderTruth, EveryFileThatClangReadsIsFound) {
  if (lacks("clang")) GTEST_SKIP() << "clang is missing";
  const int trees = std::max(100, std::atoi(variable("TEST_TREES").c_str()));
  size_t compared = 0;
  int bypassed = 0;
  for (int tree = 0; tree < trees; ++tree) {
    for (const std::string& folder : tree_folders) {
      for (const std::string& stem : stems) {
        const std::string file = fmt::format("{}/{}.h", folder, stem);
        write(file, any_of({"", "\xef\xbb\xbf"}) + "#pragma once\n" + some_includes(2));
        if (random_() % 3 == 0) remove_tree(file);
      }
    }
    const Recipe recipe{
        .sources = {"#define STR2(x) #x\n#define STR(x) STR2(x)\n#define CAT(x, y) x##y\n" + some_includes(4)},
        .options = any_of({"-I one -I two", "-Itwo -I one/sub", "-I one -include two/a.h"}) +
                   " -DROOT=two -DFROM_OPTION=<d.h> -DFLAG=" + any_of({"0", "1"})};
    write("main.cl", recipe.sources[0]);
    std::set<std::string> ours{real_path("main.cl")};
    try {
      for (const FoundHeader& header : discover_headers(recipe, "", {}).headers) ours.insert(real_path(header.path));
    } catch (const Bypass&) {
      ++bypassed;
      continue;
    }
    for (const std::string& file :
         split(execute(split("clang -M -MG -trigraphs -nostdinc -cl-no-stdinc main.cl " + recipe.options, " ")).output,
               " \\\n")) {
      if (!exists(file)) continue;
      ++compared;
      ASSERT_TRUE(ours.contains(real_path(file))) << file << " in tree " << tree << " with " << recipe.options << "\n"
                                                  << recipe.sources[0];
    }
  }
  fmt::print("{} trees, {} bypassed, {} files compared\n", trees, bypassed, compared);
  EXPECT_GT(compared, 2U * trees);
}

}  // namespace
}  // namespace clkiln
