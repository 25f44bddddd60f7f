// clkiln extract, and the script that it writes.
#include <nlohmann/json.hpp>

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

template <typename Base>
class WithExtract : public Base {
 protected:
  /// Extracts a build, and repeats it in another place, with the cache and `gone` deleted.
  Ran repeat(const std::string& name, const Strings& gone = {}) {
    const Ran extracted = this->clkiln({"extract", name, "out"});
    EXPECT_EQ(extracted.status, 0) << extracted.errors;
    for (const std::string& folder : this->joined(gone, {"cache", "far away"})) remove_tree(folder);
    EXPECT_EQ(rename("out", "far away"), 0);
    return this->execute({"far away/repeat.sh"}, {"CLKILN=" + clkiln_path});
  }
  void expect_same_code(const Ran& repeated) {
    EXPECT_EQ(repeated.status, 0) << repeated.errors;
    EXPECT_THAT(this->clkiln({"diff", "far away/original.bin", "far away/repeated.bin"}).output,
                HasSubstr("The code is the same."));
  }
};
using Extraction = WithExtract<OnEachDriver>;
ON_EACH_DRIVER(Extraction);
using ExtractionOnIntel = WithExtract<OnIntelGpu>;

TEST_P(Extraction, HeadersFoundInEveryWayComeAlongAndGiveTheSameCode) {
  write("app/relative/a.h", "#include \"../beside/b.h\"\n");
  write("app/beside/b.h", "#define B 20\n");
  write("app/absolute/c.h", fmt::format("#include \"{}\"\n", path("app/whole.h")));
  write("app/whole.h", "#define C 300\n");
  write("app/by_macro/d.h", "#define D 4000\n");
  const std::string source =
      "#include \"a.h\"\n#include <c.h>\n#define T(x) #x\n#define S(x) T(x)\n#include S(FOLDER/d.h)\n#define V (A + B "
      "+ C + D)\n" +
      writes_v;
  const std::string options =
      fmt::format("-DA=1 -I app/relative -I{} -D FOLDER={}", path("app/absolute"), path("app/by_macro"));
  layered(Script{{"source", "p", source}, {"build", "p", options}, {"save", "p", "p.bin"}});
  expect_same_code(repeat("k", {"app"}));
}

TEST_F(ExtractionOnIntel, ALinkWithEmbeddedHeadersAndSpirvWithAConstantAreRepeated) {
  layered(Script{{"source", "a", "#include \"../../v.h\"\nint f(void) { return V; }"},
                 {"compile", "a", "", "../../v.h", "#define V 6"},
                 {"source", "b", "int f(void);\n#define V f() * N\n" + writes_v},
                 {"compile", "b", "-DN=3"},
                 {"link", "p", "", "b", "a"}});
  expect_same_code(repeat("k"));
  write_spirv("k.spv");
  layered(Script{{"il", "p", "k.spv"}, {"constant", "p", "1", "9"}, {"build", "p", ""}});
  expect_same_code(repeat("k", {"k.spv"}));
}

TEST_F(ExtractionOnIntel, ABuildThatFailedIsListedAndFailsAgainUntilItHasSucceeded) {
  write("inc/v.h", "#error from the header\n");
  layered(Script{{"source", "p", includes_v + "kernel void second() {}"}, {"build", "p", "-I inc"}});
  EXPECT_EQ(clkiln({"list"}).output, "");
  EXPECT_EQ(nlohmann::json::parse(clkiln({"list", "--failed", "--json"}).output).at(0)["outcome"], "failed");
  EXPECT_THAT(clkiln({"inspect", "k"}).errors, HasSubstr("one that failed"));
  const Ran repeated = repeat("second", {"inc"});
  EXPECT_EQ(repeated.status, 1);
  EXPECT_THAT(repeated.errors, HasSubstr("from the header"));
  EXPECT_THAT(read_file("far away/build.txt"), AllOf(HasSubstr("failed"), HasSubstr("from the header")));
  layered(Script{{"result", writes_7, ""}});
  EXPECT_EQ(clkiln({"list", "--failed"}).output, "");
}

TEST_F(ExtractionOnIntel, ABuildThatEndsItsProcessIsOnRecord) {
  const std::string source = "#pragma clang __debug crash\n" + writes_7;
  EXPECT_NE(layered(Script{{"source", "p", source}, {"build", "p", ""}}, rusticl().variables).status, 0);
  EXPECT_THAT(clkiln({"list", "--failed"}).output, HasSubstr("unfinished"));
  ASSERT_EQ(clkiln({"extract", "k", "out"}).status, 0);
  EXPECT_EQ(read_file("out/" + stable_name(source) + ".cl"), source);
}

TEST_F(ExtractionOnIntel, NothingIsWrittenOutsideTheFolderOrOverAFileAndTextStaysText) {
  write("v.h", "#define V 7");
  layered(Script{{"source", "p", includes_v}, {"build", "p", "-I ."}});
  const std::string key = stored_files(cache(), Part::entries).at(0).key;
  const std::string name = stored_files(cache(), Part::recipes).at(0).key;
  auto stored = unseal<StoredRecipe>(read_file(cache().path(Part::recipes, name)));
  Recipe& recipe = stored.recipe;
  for (const std::string& name :
       {"../../../../../../../../../.." + path("escaped"), path("escaped"), std::string("../escaped")}) {
    recipe.files.push_back({name, name, recipe.files[0].content});
    recipe.headers.push_back({name, ""});
  }
  recipe.options += fmt::format(" -DX=\"';touch {0};'$(touch {0})\"", path("escaped"));
  cache().write(Part::recipes, name, seal(stored));
  ASSERT_EQ(clkiln({"extract", key, "deep/out"}).status, 0);
  execute({"deep/out/repeat.sh"}, {"CLKILN=true"});
  EXPECT_FALSE(exists("escaped"));
  EXPECT_THAT(list_folder("deep"), ElementsAre("out"));

  const Ran again = clkiln({"extract", key, "deep"});
  EXPECT_THAT(again.errors, HasSubstr("a new or an empty folder"));
  EXPECT_TRUE(exists("deep/out/repeat.sh"));
  for (const char* gone : {"v.h", "cache/headers"}) remove_tree(gone);
  EXPECT_THAT(clkiln({"extract", key, "other"}).errors, HasSubstr("was not kept"));
  EXPECT_FALSE(exists("other"));
}

}  // namespace
}  // namespace clkiln
