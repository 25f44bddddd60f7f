// clkiln build and clkiln inspect. What they write is loaded by a separate program, on the bare driver.
#include "runtime/cache/store/store.h"
#include "runtime/support/byte_reader.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

template <typename Base>
class WithBuild : public Base {
 protected:
  Strings build_command(const Strings& arguments) const {
    return this->joined(this->driver().lists_devices ? Strings{"build"} : Strings{"build", "--target=gfx1030"},
                        arguments);
  }
  void build(const Strings& arguments) {
    const Ran ran = this->clkiln(build_command(arguments));
    EXPECT_EQ(ran.status, 0) << join(arguments, " ") << ": " << ran.errors;
  }
  void expect_binary_gives(const std::string& file, int value, const Script& like) {
    this->expect_result_of_other_shape(
        this->bare(this->application({{"load", "p", file}, {"build", "p", ""}, {"run", "p"}})), value, like);
  }
};
using Offline = WithBuild<OnEachDriver>;
ON_EACH_DRIVER(Offline);
using OfflineOnPocl = WithBuild<Machine>;

TEST_P(Offline, SourcesAsPeopleSaveThemMakeOneProgram) {
  write("my kernels/a.cl", "\xef\xbb\xbf#include \"v.h\"\r\n// no last newline \\");
  write("my kernels/v.h", "#define V W");
  write("b.cl", "\xef\xbb\xbf" + writes_v);
  for (int run = 0; run < 2; ++run) build({"my kernels/a.cl", "b.cl", "--depfile", "d", "--", "-DW=3"});
  const Script plain{{"result", writes_v, "-DV=3"}};
  expect_binary_gives("aot-output.bin", 3, plain);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_THAT(read_file("d"), AllOf(StartsWith("aot-output.bin: "), HasSubstr("my\\ kernels/v.h")));
  build({"aot-output.bin", "-o", "again"});
  expect_binary_gives("again", 3, plain);

  write("b.cl", "\n\nwrong");
  const std::string before = read_file("aot-output.bin");
  const Ran failed = clkiln(build_command({"my kernels/a.cl", "b.cl", "--log", "log"}));
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.errors, HasSubstr("b.cl:3:"));
  EXPECT_THAT(read_file("log"), HasSubstr("    3 | wrong"));
  EXPECT_TRUE(read_file("aot-output.bin") == before);
}

TEST_P(Offline, ObjectsLibrariesAndSourcesLink) {
  write("a.cl", "int f(void);\nkernel void k(global int* out) { *out = f(); }");
  write("b.cl", "int f(void) { return V; }");
  build({"--cmd=compile", "./a.cl"});
  build({"-cmd", "compile", "b.cl", "--bo", "-DV=4"});
  if (bare(application({{"load", "a", "a.obj"}, {"load", "b", "b.obj"}, {"link", "p", "", "a", "b"}}))
          .output.starts_with("code -59"))
    GTEST_SKIP() << "this driver does not link these objects once they have been saved";
  build({"--cmd=link", "--binary=a.obj,b.obj", "-o=linked"});
  const Script objects{{"source", "a", read_file("a.cl")},
                       {"compile", "a", ""},
                       {"source", "b", read_file("b.cl")},
                       {"compile", "b", "-DV=4"}};
  const auto after_objects = [&](const Script& rest) {
    Script script = objects;
    script.insert(script.end(), rest.begin(), rest.end());
    return script;
  };
  expect_binary_gives("linked", 4, after_objects({{"link", "p", "", "a", "b"}, {"run", "p"}}));
  build({"--cmd=link", "b.obj", "--ir", "library", "--bo=-create-library"});
  build({"--cmd=link", "a.cl", "library", "-o", "mixed", "--", "-DUNUSED"});
  expect_binary_gives(
      "mixed", 4, after_objects({{"link", "l", "-create-library", "b"}, {"link", "p", "", "a", "l"}, {"run", "p"}}));
}

TEST_P(Offline, SpirvBuildsCompilesAndLinks) {
  if (!driver().takes_il) GTEST_SKIP() << "this driver takes no IL";
  write_spirv("k.spv");
  build({"--spv=k.spv"});
  expect_binary_gives("k.bin", 7, {{"il", "p", "k.spv"}, {"build", "p", ""}, {"run", "p"}});
  build({"--cmd=compile", "k.spv"});
  for (const char* input : {"k.obj", "k.spv"}) {
    build({"--cmd=link", input, "-o", "linked"});
    expect_binary_gives("linked", 7,
                        {{"il", "a", "k.spv"}, {"compile", "a", ""}, {"link", "p", "", "a"}, {"run", "p"}});
  }
}

TEST_F(OfflineOnPocl, BitcodeBuilds) {
  write("k.cl", writes_7);
  ASSERT_EQ(execute({"clang", "-c", "-emit-llvm", "-target", "spir64", "k.cl"}).status, 0);
  build({"k.bc", "--target=dg2"});
  EXPECT_THAT(clkiln({"inspect", "k.bin"}).output, HasSubstr("kernel k"));
  build({"k.bc"});
  expect_binary_gives("k.bin", 7, {{"load", "p", "k.bc"}, {"build", "p", "-x spir -spir-std=1.2"}, {"run", "p"}});
}

TEST_F(OfflineOnPocl, AContainerForTwoDevicesHasTheDocumentedLayout) {
  variables_.push_back(driver().two_devices.at(0));
  write("k.cl", writes_v);
  ASSERT_EQ(symlink(clkiln_path.c_str(), "opencl-aot"), 0);
  ASSERT_EQ(execute({"./opencl-aot", "-output-file", "out", "k.cl", "--", "-DV=6"}).status, 0);
  const std::string file = read_file("out");
  EXPECT_THAT(file, StartsWith(std::string("QOCLPB\0FULL_PROFILE\0", 20)));
  EXPECT_STREQ(&file[7 + 128], "Portable Computing Language");
  ASSERT_EQ(value_at<uint32_t>(file, 7 + 256), 2U);
  size_t at = 7 + 260;
  for (const std::string name : {"basic", "pthread"}) {
    EXPECT_THAT(&file[at], StartsWith(name));
    EXPECT_EQ(value_at<uint32_t>(file, at + 128), 64U);
    const auto size = value_at<uint64_t>(file, at + 136);
    write("part", file.substr(at + 144, size));
    expect_result(
        execute(application({{"load", "p", "part"}, {"build", "p", ""}, {"run", "p"}}), {"POCL_DEVICES=" + name}), 6);
    at += 144 + size;
  }
  EXPECT_EQ(at, file.size());
  EXPECT_THAT(clkiln({"inspect", "out"}).output, HasSubstr("kernel k"));
}

TEST_F(OfflineOnPocl, BadInputGetsOneLineWithTheCause) {
  write("k.cl", writes_7);
  write("empty.cl", "");
  write("wide.cl", std::string("\xff\xfek\0", 4));
  write("notes.txt", "text");
  for (const auto& [arguments, status, cause] :
       std::vector<std::tuple<std::string, int, std::string>>{{"none.cl", 1, "none.cl: No such file"},
                                                              {"k.cl empty.cl", 1, "empty.cl: it is empty"},
                                                              {"wide.cl", 1, "UTF-16"},
                                                              {"notes.txt", 1, "unknown kind"},
                                                              {"k.cl --device=abacus", 1, "there are: "},
                                                              {"k.cl -march=avx2 --device cpu", 1, "would ignore it"},
                                                              {"k.cl -o k.cl", 1, "is an input"},
                                                              {"k.cl --target=none", 1, "tgllp"},
                                                              {"k.cl --march=avx --device=gpu", 2, "only for"},
                                                              {"k.cl --target=dg2 --device=cpu", 2, "conflicts"},
                                                              {"-o", 2, "needs a value"}}) {
    const Ran ran = clkiln(split("build " + arguments, " "));
    EXPECT_EQ(ran.status, status) << arguments;
    EXPECT_THAT(split(ran.errors, "\n"), ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(OfflineOnPocl, InspectShowsASourceAndItsEntry) {
  write("k.cl", "kernel void k(global const float* in, int n) {}");
  const std::string shown = clkiln({"inspect", "k.cl", "--", "-cl-fast-relaxed-math"}).output;
  EXPECT_THAT(shown, AllOf(HasSubstr("global const float* in"), HasSubstr("finite-math-only")));
  const std::string key = stored_files(cache(), Part::entries).at(0).key.substr(0, 16);
  EXPECT_EQ(clkiln({"inspect", key}).output, shown);
  EXPECT_THAT(clkiln({"inspect", "--json", key}).output,
              AllOf(HasSubstr("\"kernels\": ["), HasSubstr("\"name\": \"in\"")));
}

TEST_F(OfflineOnPocl, TheCMakeFunctionRebuildsWhenAHeaderChanges) {
  execute({"cp", "-r", SOURCE_FOLDER "/examples/embed", "my project"});
  ASSERT_EQ(execute({"cmake", "-S", "my project", "-B", "out", "-DCMAKE_PREFIX_PATH=" BUILD_FOLDER}).status, 0);
  for (const std::string value : {"42", "43"}) {
    write("my project/value.h", "#define VALUE " + value);
    const Ran made = execute({"cmake", "--build", "out"});
    EXPECT_EQ(execute({"out/embed"}).output, value + "\n") << made.errors;
  }
}

}  // namespace
}  // namespace clkiln
