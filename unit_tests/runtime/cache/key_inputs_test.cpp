#include "runtime/cache/key/key_inputs.h"

#include "runtime/cache/key/explanation.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class Keys : public InFolder {
 protected:
  std::string key(const Recipe& recipe) const { return describe(recipe, driver_).digest(); }
  std::string key(const char* source, const std::string& options = "") const {
    return key({.sources = {source}, .options = options});
  }

  Driver driver_{find_driver_row("libpocl.so.2"), true, "libpocl.so.2", "build one"};
};

TEST_F(Keys, StayTheSameWhileTheRulesDo) {
  write("inc/v.h", "#define V 1\n");
  EXPECT_EQ(key("#include <v.h>\nkernel void k() {}", "-I inc -DA=1"),
            "2b7823765513ceecc00121f77758efa3be41b6abf7db897187da04a58750d9c4");
}

TEST_F(Keys, HoldAnIncludeFolderInWhichAHeaderLiesThatIsNamedByItsWholePath) {
  for (const char* name : {"one/v.h", "two/v.h", "three/v.h"}) write(name, "#define V 1\n");
  const std::string source = fmt::format("#include \"{}\"", path("one/v.h"));
  EXPECT_NE(key(source.c_str(), "-I " + path("one")), key(source.c_str(), "-I " + path("two")));
  EXPECT_EQ(key(source.c_str(), "-I " + path("two")), key(source.c_str(), "-I " + path("three")));
}

TEST_F(Keys, DifferForEverythingThatCanChangeCode) {
  const std::set<std::string> keys{key("a"),
                                   key("b"),
                                   key("a", "-DA -DB"),
                                   key("a", "-DB -DA"),
                                   key({.step = Step::compile, .sources = {"a"}}),
                                   key({.language = Language::il, .sources = {"a"}}),
                                   key({.language = Language::il, .sources = {"a"}, .constants = {{1, "x"}}}),
                                   key({.sources = {"a"}, .headers = {{"h", "1"}}}),
                                   key({.sources = {"a"}, .headers = {{"h", "2"}}}),
                                   key({.sources = {"a"}, .internal_options = "-x"}),
                                   key({.sources = {"a"}, .null_options = true})};
  EXPECT_EQ(keys.size(), 11U);
}

TEST_F(Keys, IgnoreHowTheSourceIsSplitAndPyOpenClsRandomTail) {
  EXPECT_EQ(key({.sources = {"a", "b"}}), key("ab"));
  EXPECT_EQ(key("ab\n\n__constant int pyopencl_defeat_cache_0123456789abcdef0123456789abcdef = 0;"), key("ab"));
}

TEST_F(Keys, HoldAnIncludeFoldersPathOnlyIfItCanReachTheCode) {
  write("one/v.h", "");
  write("two/v.h", "");
  EXPECT_EQ(key("#include <v.h>", "-I one"), key("#include <v.h>", "-I two"));
  EXPECT_NE(key("#include <v.h>", "-I one -g"), key("#include <v.h>", "-I two -g"));
  EXPECT_NE(key("#include <v.h>\n__FILE__", "-I one"), key("#include <v.h>\n__FILE__", "-I two"));
}

TEST_F(Keys, AreNotMadeWhereAPrecompiledHeaderMayStandInForAForcedOne) {
  write("first.h", "");
  EXPECT_NE(key("a", "-include first.h"), "");
  write("first.h.gch", "");
  EXPECT_THAT(error_of([&] { key("a", "-include first.h"); }), HasSubstr("precompiled header"));
}

TEST_F(Keys, HoldTheDriversVariablesButNotItsCacheOrLog) {
  const std::string plain = key("a");
  set_variable("POCL_CACHE_DIR", "/somewhere");
  set_variable("POCL_DEBUG", "all");
  EXPECT_EQ(key("a"), plain);
  set_variable("POCL_NEVER_HEARD_OF", "1");
  EXPECT_NE(key("a"), plain);
}

TEST_F(Keys, HoldEveryByteOfOptionsThatDriversSplitInDifferentWays) {
  EXPECT_NE(key("a", "-I it's -DA=1"), key("a", "-I it's -DA=2"));
  EXPECT_NE(key("a", "-I 'x y'"), key("a", "-I 'x  y'"));
  EXPECT_NE(key("a", "-DA\t-DB"), key("a", "-DA -DB"));
  EXPECT_NE(key("a", "-I x-cl-fast-relaxed-math"), key("a", "-I x"));
}

TEST_F(Keys, HoldAFolderInAMacroOnlyIfItsPathCanReachTheCode) {
  write("one/v.h", "");
  write("two/v.h", "");
  const auto moves = [&](const std::string& more) {
    const std::string source = "#define S_(x) #x\n#define S(x) S_(x)\n#include S(HERE/v.h)\n" + more;
    return key(source.c_str(), "-DHERE=" + path("one")) == key(source.c_str(), "-DHERE=" + path("two"));
  };
  EXPECT_TRUE(moves("#ifdef HERE\n#endif"));
  for (const char* use : {"char c[] = S(HERE);", "#define THERE HERE\nchar c[] = S(THERE);", "char c[] = __FILE__;",
                          "#define J(a, b) a##b\nchar c[] = S(J(HE, RE));", "#define one 1"}) {
    EXPECT_FALSE(moves(use)) << use;
  }
}

TEST_F(Keys, HoldEachDriversVariables) {
  for (const auto& [library, name] : {std::pair{"libintelocl.so", "OPENCL_PROGRAM_COMPILE_OPTIONS"},
                                      {"libigdrcl.so", "ONEAPI_PVC_SEND_WAR_WA"},
                                      {"libamdocl64.so", "AMD_OCL_BUILD_OPTIONS_APPEND"},
                                      {"libpocl.so.2", "POCL_DEBUG_SOMETHING_NEW"}}) {
    driver_.row = find_driver_row(library);
    const std::string plain = key("a");
    set_variable(name, "-DV=1");
    EXPECT_NE(key("a"), plain) << name;
  }
}

TEST_F(Keys, AreRefusedWhileAVariableAsksForARealBuild) {
  for (const auto& [library, name] : {std::pair{"libpocl.so.2", "POCL_DEBUG_LLVM_PASSES"},
                                      {"libamdocl64.so", "GPU_DUMP_CODE_OBJECT"},
                                      {"libamdocl64.so", "OCL_STUB_PROGRAMS"},
                                      {"libigdrcl.so", "IGC_ShaderDumpEnable"}}) {
    driver_.row = find_driver_row(library);
    set_variable(name, "1");
    EXPECT_THAT(error_of([&] { key("a"); }), HasSubstr(name));
    set_variable(name, "");
  }
}

TEST_F(Keys, HoldWhatAClangConfigFilePullsInWhereverComgrFindsIt) {
  driver_ = {
      find_driver_row("libamdocl64.so"), true, "/lib/libamdocl64.so", "build", {path("rocm/lib/libamd_comgr.so.3")}};
  std::set<std::string> keys{key("a")};
  for (const std::string folder : {"rocm/llvm/bin", "rocm/lib/llvm/bin", "rocm/bin"}) {
    write(folder + "/clang.cfg", "\xef\xbb\xbf# a comment\r\n@rocm.cfg\r\n");
    keys.insert(key("a"));
    write(folder + "/rocm.cfg", "-Wl,--enable-new-dtags --rocm-path='<CFGDIR>/..' \\\n-include <CFGDIR>/first.h");
    keys.insert(key("a"));
    write(folder + "/first.h", "#define V 1");
    keys.insert(key("a"));
  }
  EXPECT_EQ(keys.size(), 10U);
  write("rocm/bin/rocm.cfg", "-fplugin=p.so");
  EXPECT_THAT(error_of([&] { key("a"); }), HasSubstr("may name a file"));
  write("rocm/bin/rocm.cfg", "@clang.cfg");
  EXPECT_THAT(error_of([&] { key("a"); }), HasSubstr("too many files"));
}

TEST_F(Keys, HoldTheProgramThatPoclRunsOnIl) {
  driver_.library = path("libpocl.so.2");
  write("libpocl.so.2", std::string("code\0", 5) + path("bin/llvm-spirv-19") + '\0');
  const Recipe il{.language = Language::il, .sources = {"a"}};
  const std::string of_source = key("a");
  std::set<std::string> keys{key(il)};
  for (const char* program : {"/bin/true", "/bin/false"}) {
    write("bin/llvm-spirv-19", read_file(program));
    keys.insert(key(il));
  }
  EXPECT_EQ(keys.size(), 3U);
  EXPECT_EQ(key("a"), of_source);
  write("wrapper", "#!/bin/sh\n");
  set_variable("POCL_PATH_LLVM_SPIRV", path("wrapper"));
  EXPECT_THAT(error_of([&] { key(il); }), HasSubstr("may be a script"));
}

TEST_F(Keys, AreRefusedForAMacroThatOnlyAnAbsentDeviceCouldTell) {
  driver_.search.unknown_macros = find_driver_row("libamdocl64.so")->compiler.device_macros;
  EXPECT_EQ(error_of([&] { key("a"); }), "");
  EXPECT_THAT(error_of([&] { key("int a = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE;"); }),
              HasSubstr("only the device itself"));
}

TEST_F(Keys, ASourceOverTheLimitIsRefused) {
  EXPECT_THAT(error_of([&] { key(std::string((256 << 20) + 1, ' ').c_str()); }), HasSubstr("limit of 256 MiB"));
}

TEST_F(Keys, ADriverUpdateIsExplainedInPlainWords) {
  const KeyInputs before = describe({.sources = {"a"}}, driver_);
  EXPECT_EQ(explain_difference(before, {{before.digest(), before}}).has_value(), false);
  driver_.build = "build two";
  EXPECT_EQ(explain_difference(describe({.sources = {"a"}}, driver_), {{before.digest(), before}})
                .value_or(Explanation())
                .reason,
            "the driver was updated");
}

}  // namespace
}  // namespace clkiln
