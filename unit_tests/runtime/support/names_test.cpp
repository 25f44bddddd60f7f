// What applications, programs and installed files are known by.
#include "runtime/model/recipe.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(Names, AnInterpreterGoesByItsScript) {
  for (const auto& [line, name] : {std::pair{"python3 -W ignore t.py", "t.py"},
                                   {"python3 -uW ignore -X dev /a/t.py x", "t.py"},
                                   {"python3 -Werror t.py", "t.py"},
                                   {"python3 -m pytest t.py", "pytest"},
                                   {"python3 -mpytest t.py", "pytest"},
                                   {"python3 -uc pass t.py", "python3"},
                                   {"python3 - t.py", "python3"},
                                   {"perl -Mfeature t.pl", "t.pl"},
                                   {"node --require x t.js", "t.js"},
                                   {"julia -t 4 t.jl", "t.jl"},
                                   {"ffmpeg t.mp4", "ffmpeg"}}) {
    const Strings words = split(line, " ");
    EXPECT_EQ(script_name(words[0], words), name) << line;
  }
}

TEST(Names, AProgramWithoutTheKeywordGoesByItsMacroOrItsInclude) {
  const auto label = [](const char* source) { return Recipe{.sources = {source}}.label(); };
  EXPECT_EQ(label("#define KERNEL __kernel\n#ifdef KERNEL_STATIC\nKERNEL void forces(int a) {}"), "forces");
  EXPECT_EQ(label("#include <common.h>\r\n#include \"../kernels/blur.cl\" // it\r\n"), "blur.cl");
  EXPECT_EQ(label("#include M2S(PATH/md5.cl)"), "md5.cl");
  EXPECT_EQ(label("int f();"), "");
}

using InstalledFiles = InFolder;

TEST_F(InstalledFiles, HashAlikeUnderAnyPrefixAndOnlyThen) {
  const auto hash = [](const std::string& prefix, const std::string& rest, size_t offset) {
    std::string text = fmt::format("-I{0}/include -L{0}{1}", prefix, rest);
    text.resize(200);
    write("library", std::string(offset, '\0') + text + "code");
    return fast_file_hash("library", prefix);
  };
  for (const size_t offset : {0, 65'530}) {
    EXPECT_EQ(hash("/a", "/lib", offset), hash("/a/much/longer/one", "/lib", offset));
    EXPECT_NE(hash("/a", "/lib", offset), hash("/a", "/lic", offset));
  }
}

TEST(Patterns, AreThoseOfTheShellOrTheNameItself) {
  for (const char* name : {"IGC_Dump", "a/b.cl", "x1", "[1]"})
    EXPECT_TRUE(matches_any({"IGC_*", "*.cl", "x[0-9]", "[1]"}, name)) << name;
  for (const char* name : {"", "IGC", "XIGC_", "a.clx", "xy", "x"})
    EXPECT_FALSE(matches_any({"IGC_*", "*.cl", "x[0-9]"}, name)) << name;
}

TEST(ProcessorModels, EachKindOfArmCoreCountsOnceInAnyOrder) {
  const auto core = [](const char* part) {
    return fmt::format(
        "processor\t: 1\nBogoMIPS\t: 48.00\nCPU implementer\t: 0x41\nCPU variant\t: 0x2\nCPU part\t: {}\nCPU "
        "revision\t: 0\n\n",
        part);
  };
  EXPECT_EQ(arm_models_in(core("0xd0b") + core("0xd05") + core("0xd0b")), "0x41/0x2/0xd05 0x41/0x2/0xd0b");
}

}  // namespace
}  // namespace clkiln
