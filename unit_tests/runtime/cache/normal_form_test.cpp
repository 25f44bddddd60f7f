#include "runtime/cache/key/normal/normal_form.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class NormalForm : public InFolder {
 protected:
  /// The key, or why there is none.
  std::string form(const std::string& source, const std::string& options = "") const {
    Recipe recipe{.sources = {source}, .options = options};
    KeyInputs inputs = describe(recipe, driver_);
    recipe.files = std::move(inputs.headers);
    try {
      return normal_form(inputs, recipe).digest();
    } catch (const NoNormalForm& reason) {
      return fmt::format("none: {}", reason.what());
    }
  }
  void expect_same(const std::string& one, const std::string& other) const {
    EXPECT_THAT(form(one), Not(StartsWith("none"))) << one;
    EXPECT_EQ(form(one), form(other)) << one << " and " << other;
  }
  void expect_different(const std::string& one, const std::string& other) const {
    EXPECT_THAT(form(one), Not(StartsWith("none"))) << one;
    EXPECT_NE(form(one), form(other)) << one << " and " << other;
  }

  Driver driver_{find_driver_row("libpocl.so.2"), true, "libpocl.so.2", "build one"};
};

TEST_F(NormalForm, LeavesOutCommentsBlankLinesIndentationAndLineEnds) {
  const std::string plain = "#define F(x) x + 1\nint f(int a) { return F(a); }";
  for (const char* edited : {"/* \xc2\xa9 2026\n */\n#define F(x) x + 1\nint f(int a) { return F(a); }\n\n",
                             "  /**/ #define F(x) x /* one\nmore */ + 1 // it's\nint f(int a)\n{\n\treturn F(a);\n}",
                             "#define F(x) \\\r\n  x + 1\r\n\r\nint/**/f(int a) { return F(a); } // the end"})
    expect_same(plain, edited);
  expect_same("#define S do { f(); } while (0)\nvoid g() { S; do { S; } while (a); }",
              "#define S do {\\\n f(); } while (0)\nvoid g() {\n S;\n do { S; }\n while (a); }");
}

TEST_F(NormalForm, KeepsWhatSpaceMeans) {
  expect_different("#define F(x) 1", "#define F (x) 1");
  expect_different("#define F(x) 1", "#define F/**/(x) 1");
  expect_different("#define A 1\n+2", "#define A 1 +2");
  expect_different("#define A 1\n+2", "#define A 1 /*\n*/ +2");
  expect_different("a\n#define B", "a #define B");
  expect_different("a = - 1;", "a =- 1;");
  expect_different("a =-\\\n1;", "a =-1;");
  expect_different("\"a  b\"", "\"a b\"");
  expect_different(R"("\" /* a */")", R"("\" /* b */")");
  expect_different("#if 0\nit's\n#else\na\n#endif", "#if 0\nit's #else\na\n#endif");
  expect_different("\xef\xbb\xbf a", "a");
}

TEST_F(NormalForm, KeepsTheLayoutWhereAStringOrAnEmptyBodyCanShowIt) {
  for (const std::string start : {"#define S(x) #x\n", "void f() { while (g());\n}\n", "void f() { if (g())\n; }\n"}) {
    expect_same(start + "int a;", "// a licence\n\n" + start + "\nint a; // more");
    expect_different(start + "int a;", start + "  int a;");
    expect_different(start + "int a;", start + "int\n    a;");
  }
  EXPECT_NE(form("int a;", "-DS(x)=#x"), form(" int a;", "-DS(x)=#x"));
  expect_same("#define J(a, b) a ## b\nint a;", "#define J(a, b) a ## b\n  int a;");
}

TEST_F(NormalForm, IsNotUsedWhereAPositionOrACommentCouldShow) {
  for (const char* source : {"int a = __LINE__;",
                             "int a = J(__LI, NE__);",
                             "int a = J(_, _, L, I, N, E, _, _);",
                             "int a = __builtin_COLUMN();",
                             "int a __attribute__((annotate(\"a\")));",
                             "#pragma clang diagnostic warning \"-Wall\"",
                             "a /* b /* c */",
                             "a /* b",
                             "a /* b *\\\n/ */",
                             "a // b \\\nc",
                             "a \\ \nb",
                             "a\\\nb",
                             "/\\\n* a */",
                             "a // b ?\?/\nc",
                             "a ?\?( b",
                             "a\rb",
                             "\xc2\xa0#define A",
                             "%:define A",
                             "#warning a /* b\n*/",
                             "// cl_intel_motion_estimation : enable",
                             "#define W while (f());",
                             "#define NOTHING ;",
                             "#line 5\nvoid f() { if (a)\n; }"})
    EXPECT_THAT(form(source), StartsWith("none")) << source;
  for (const char* options : {"-g", "-gline-tables-only", "-Wall", "-pedantic", "-DHERE=__LINE__", "-Werror=comment"})
    EXPECT_THAT(form("a", options), StartsWith("none")) << options;
  write("v.h", "#define HERE __LINE__");
  EXPECT_THAT(form("#include \"v.h\""), StartsWith("none"));
  set_variable("POCL_EXTRA_BUILD_FLAGS", "-g");
  EXPECT_THAT(form("a"), StartsWith("none"));
}

TEST_F(NormalForm, SeesTheWordsInAStringThatMayBecomeAPragma) {
  for (const char* source :
       {R"x(_Pragma("pack(__LINE__)"))x", R"x(P("pack(J(__LI, NE__))"))x",
        R"x(_Pragma("clang attribute push(__attribute__((annotate(\"a\"))), apply_to=function)"))x",
        R"x(_Pragma("clang diagnostic warning \"-Wall\""))x",
        "#define P(ignored) DO(clang diagnostic ignored \"-Wall\")"})
    EXPECT_THAT(form(source), StartsWith("none")) << source;
  expect_same(R"x(_Pragma("clang diagnostic ignored \"-Wall\""))x",
              R"x(  _Pragma("clang diagnostic ignored \"-Wall\""))x");
}

TEST_F(NormalForm, SeesTheWordsThatAMacroMayPasteTogether) {
  const std::string joining = "#define J(a, b) a ## b\n";
  for (const char* source : {"J(i, f) (a)\n;", "J(whi, le) (a)\n;", "#define I i\nJ(I, f)", "#define K J\nK(sw, itch)",
                             "__attribute__((J(anno, tate)(\"a\")))", "#define P DO(clang J(diag, nostic) warning)"})
    EXPECT_THAT(form(joining + source), StartsWith("none")) << source;
  EXPECT_THAT(form("__DRIVERS_JOIN(i, f) (a)\n;"), StartsWith("none"));
  for (const std::string& source :
       {joining + "int i, f; J(a, b) = g(i, f);", joining + "J(i, 1.f);",
        std::string("#define LANE(e) v.i ## e\nLANE(i, f);"), std::string("#define J(a, b) a ## _of(b)\nJ(i, f);")})
    expect_same(source, "  " + source);
}

TEST_F(NormalForm, FollowsAStatementWithoutABodyThroughMacros) {
  const std::string macros =
      "#define ID(x) x\n#define NOTHING\n#define WAIT(c) while (c)\n#define V WAIT(1)\n#define CALL(f, a) f(a)\n"
      "#define J(a, b) a ## b\n#define THEN(c, x) if (c) x\n";
  for (const char* head : {"ID(if (a))", "ID(ID(for (;;)))", "V", "CALL(WAIT, a)", "J(WA, IT)(a)", "THEN(a, )",
                           "if (a) NOTHING", "if (a) _Pragma(\"b\")", "__DRIVERS_ID(if (a))",
                           "if (a &&\n#if 0\n) f(\n#endif\nb)", "{\n#if 0\ndo {\n#endif\n} while (a)"})
    expect_different(macros + head + "\n;", macros + head + " ;");
  for (const char* source :
       {"ID(if) (a)\n;", "#define IF if", "if CONDITION\n;", "#define END )", "#define START f(",
        "#define S(x) x;\nif (a) S()", "#define S if (a) NOTHING;", "#define S NOTHING;", "#define S ID(if (a));",
        "#define S(...) __VA_ARGS__;", "#define S J(NOT, HING);", "if (a)\n#include \"body.h\"", "switch (a"})
    EXPECT_THAT(form(macros + source), StartsWith("none")) << source;
  for (const char* source : {"a = ID(b); if (a) CALL(f, b); WAIT(a) { f(); }", "#define SET(a, b) a = b;",
                             "#define S(x) if (a) x;\nS(f(b));", "#if 1\nf(a,\n#else\nf(b,\n#endif\nc);"})
    expect_same(macros + source, macros + "  " + source);
}

TEST_F(NormalForm, IsNotUsedWhereTheDriverReadsMoreThanTokens) {
  for (const char* source :
       {"#include <a  b.h>", "#if __has_include(<a b.h>)\n#endif", "// kernel void _(){}", "#define J(a, b) a %:%: b"})
    EXPECT_THAT(form(source), StartsWith("none")) << source;
  expect_same("#include <a/b.h>\n#if A < 1\n#endif", "#include <a/b.h> // why\n#if A  <  1\n#endif");
}

TEST_F(NormalForm, StaysTheSameWhileItsVersionDoes) {
  EXPECT_EQ(form("#define J(a, b) a ## b\nint a;", "-DA"),
            "8b75e93ef09247eb16c87eab2f54d80659f0761a00b2e348bc9e1fef6e2de2f8");
  EXPECT_EQ(form("#define S(x) #x ## b\nint a;"), "030b2b56bd2617a1ebd9abbcb362f538ea3cee3d1293d3c357ed4e31bd735355");
}

TEST_F(NormalForm, CoversHeaders) {
  write("v.h", "#define V 1\n");
  const std::string before = form("#include \"v.h\"");
  write("v.h", "// the value\r\n#define V  1");
  EXPECT_EQ(form("#include \"v.h\""), before);
  write("v.h", "#define V 2\n");
  EXPECT_NE(form("#include \"v.h\""), before);
}

TEST_F(NormalForm, SortsDefinitionsOfDifferentNames) {
  EXPECT_EQ(form("a", "-DA=1 -w -DB=2 -UC"), form("a", "-U C -D B=2 -DA -w"));
  EXPECT_NE(form("a", "-DA=1 -UA"), form("a", "-UA -DA=1"));
  EXPECT_NE(form("a", "-DA=1 -DA(x)=2"), form("a", "-DA(x)=2 -DA=1"));
  EXPECT_NE(form("a", "-DA="), form("a", "-DA"));
  EXPECT_NE(form("a", "-DA=\"1 -DB\" -DC"), form("a", "-DC -DA=\"1 -DB\""));
}

TEST_F(NormalForm, ServesNoEntryThatShowsAPosition) {
  const Recipe recipe{.options = "-DA=1"};
  for (const char* log : {"<kernel>:3:5: warning: a", "k.cl(3): warning", "\"k.cl\", line 3", "ignoring -DA"})
    EXPECT_TRUE(log_may_show_positions(recipe, log)) << log;
  for (const char* log :
       {"", "vectorized (16)", "(): Warning: Function k is a kernel", "Options used: -DA=1\nremark: <unknown>:0:0: a"})
    EXPECT_FALSE(log_may_show_positions(recipe, log)) << log;
  EXPECT_TRUE(may_show_positions(recipe, {}, "a .debug_line b"));
  EXPECT_TRUE(may_show_positions(recipe, {}, "struct (unnamed struct at k.cl:1:2)"));
  EXPECT_TRUE(may_show_positions(recipe, {}, "\t.loc\t1 5 3"));
  EXPECT_FALSE(may_show_positions(recipe, {}, "\t.local .align 4 .b8 depot[16];"));
}

}  // namespace
}  // namespace clkiln
