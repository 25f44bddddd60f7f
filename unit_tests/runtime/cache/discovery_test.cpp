#include "runtime/cache/key/headers/discovery.h"

#include "runtime/cache/key/key_options.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class HeaderDiscovery : public InFolder {
 protected:
  static Strings found(const std::string& source, const std::string& options = "-I inc") {
    check_options_are_modelled(options);
    Strings paths;
    for (const FoundHeader& header : discover_headers({.sources = {source}, .options = options}, "", {}).headers)
      paths.push_back(header.path);
    return paths;
  }
  static std::string bypass_of(const std::string& source, const std::string& options = "-I inc") {
    return error_of([&] { found(source, options); });
  }
};

TEST_F(HeaderDiscovery, FollowsEverySpellingOfAnInclude) {
  write("inc/a.h", "");
  for (const char* source :
       {"#include \"a.h\"", "#include<a.h>", " # /* c */ include /*\n*/ \"a.h\"", "%:include \"a.h\"",
        "?\?=include \"a.h\"", "#inc\\\nlude \"a.\\\r\nh\"", "#import \"a.h\"", "#include_next <a.h>",
        "#if __has_include(\"a.h\")\n#endif", "#if 0\n#include \"a.h\"\n#endif", "\xef\xbb\xbf#include \"a.h\"",
        "int x;\r#include \"a.h\"\r", "char* s = \"/*\";\n#include \"a.h\"\n/* */", "#define H <a.h>\n#include H",
        "#define S(x) #x\n#define T(x) S(x)\n#define N a\n#include T(N.h)"}) {
    EXPECT_THAT(found(source), Contains("inc/a.h")) << source;
  }
}

// The work is counted, and work that grew faster than the text would end in a bypass.
TEST_F(HeaderDiscovery, FollowsThousandsOfNamesThatOneMacroComputes) {
  std::string source = "#define S(x) #x\n#define H(x) S(x)\n";
  for (int i = 0; i < 2000; ++i) {
    write(fmt::format("inc/h{}.h", i), "#ifdef AGAIN\n#include H(N)\n#endif");
    source += fmt::format("#undef N\n#define N h{}.h\n#include H(N)\n", i);
  }
  EXPECT_THAT(found(source), testing::SizeIs(2000));
}

TEST_F(HeaderDiscovery, FollowsOptionsThatNameHeaders) {
  write("inc/a.h", "");
  EXPECT_THAT(found("", "-include inc/a.h"), Contains("inc/a.h"));
  EXPECT_THAT(found("#define S(x) #x\n#define T(x) S(x)\n#include T(D/a.h)", "-D D=inc"), Contains("inc/a.h"));
  write("with space/b.h", "");
  EXPECT_THAT(found("#include <b.h>", "-I \"with space\""), Contains("with space/b.h"));
}

TEST_F(HeaderDiscovery, FollowsEveryWayToSplitTheOptions) {
  for (const char* folder : {"it's", "inc", "a b", "back\\slash", "src"}) write(folder + std::string("/a.h"), "");
  EXPECT_THAT(found("#include <a.h>", "-I it's -I inc"), AllOf(Contains("it's/a.h"), Contains("inc/a.h")));
  EXPECT_THAT(found("#include <a.h>", "-I a\\ b"), Contains("a b/a.h"));
  EXPECT_THAT(found("#include <a.h>", "-I back\\slash"), Contains("back\\slash/a.h"));
  EXPECT_THAT(found("#include <inc\\a.h>", ""), Contains("inc/a.h"));
  EXPECT_THAT(found("#include <a.h>", "-I .\\inc"), Contains("./inc/a.h"));
  EXPECT_THAT(found("#include <a.h>", "-DX=\"1 -Iinc \""), Contains("inc/a.h"));
  EXPECT_THAT(found("#include \"a.h\"", "-s src/k.cl"), Contains("src/a.h"));
  EXPECT_THAT(bypass_of("", "-Wf,-Iinc"), HasSubstr("-Wf,-Iinc"));
  EXPECT_THAT(bypass_of("", "-DX=\"a"), HasSubstr("not closed"));
}

TEST_F(HeaderDiscovery, TellsATestForAFileFromATestForTheOperator) {
  write("inc/a.h", "");
  for (const char* before : {"is_defined &&", "!undef &&", "defined(__has_include) &&", "defined __has_include &&"})
    EXPECT_THAT(found(fmt::format("#if {} __has_include(\"a.h\")\n#endif", before)), Contains("inc/a.h")) << before;
  for (const char* source : {"#define HAS __has_include", "#define C(a, b) a##b\n#if C(__has_, include)(<a.h>)",
                             "#pragma GCC dependency \"a.h\"", R"(__asm__(".incbin \"a.h\"");)"}) {
    EXPECT_NE(bypass_of(source), "") << source;
  }
}

TEST_F(HeaderDiscovery, IgnoresCommentsAndEndsOnCycles) {
  write("inc/a.h", "#include \"../inc/a.h\"\n// #include \"b.h\"\n/*\n#include \"b.h\"\n*/");
  write("inc/b.h", "");
  EXPECT_THAT(found("#include <a.h>"), AllOf(Contains("inc/a.h"), Not(Contains("inc/b.h"))));
}

TEST_F(HeaderDiscovery, WhatCannotBeBoundedIsABypass) {
  write("inc/clock.h", "int t = __DATE__[0];");
  mkfifo("inc/pipe.h", 0600);
  EXPECT_EQ(bypass_of("#include <clock.h>"), "uses __DATE__");
  EXPECT_EQ(bypass_of("#define C(a, b) a##b\nC(__TI, ME__)"), "uses __TIME__");
  EXPECT_THAT(bypass_of("#include <pipe.h>"), HasSubstr("not a regular file"));
  EXPECT_THAT(bypass_of("#define S(x) #x\n#define T(x) S(x)\n#include T(__OPENCL_VERSION__.h)"),
              HasSubstr("__OPENCL_VERSION__"));
  EXPECT_THAT(bypass_of("", "@more.txt"), HasSubstr("@more.txt"));
  EXPECT_THAT(bypass_of("", "-Xclang -load"), HasSubstr("-Xclang"));
  EXPECT_EQ(bypass_of("// __TIME__"), "");
}

TEST_F(HeaderDiscovery, HoldsToItsLimits) {
  for (int i = 0; i <= 200; ++i) write(fmt::format("inc/{}.h", i), fmt::format("#include \"{}.h\"", i + 1));
  EXPECT_EQ(bypass_of("#include <1.h>"), "");
  EXPECT_THAT(bypass_of("#include <0.h>"), HasSubstr("limit of 200 nested"));
  std::string wide;
  for (int i = 0; i <= 10'000; ++i) {
    write(fmt::format("inc/w{}", i), "");
    wide += fmt::format("#include <w{}>\n", i);
  }
  EXPECT_THAT(bypass_of(wide), HasSubstr("limit of 10000 headers"));
  write("inc/huge.h", "");
  ASSERT_EQ(truncate("inc/huge.h", (256 << 20) + 1), 0);
  EXPECT_THAT(bypass_of("#include <huge.h>"), HasSubstr("limit of 256 MiB"));
}

}  // namespace
}  // namespace clkiln
