// The fuzz targets on seeded changes to their seeds, so that CI runs them without libFuzzer.
#include "unit_tests/fuzz/targets.h"
#include "unit_tests/support/in_folder.h"
#include "unit_tests/support/property.h"

namespace clkiln {
namespace {

using Readers = InFolder;

TEST_F(Readers, TakeTheirSeedsAndRefuseOrTakeAnyChangeToThem) {
  for (const auto& [name, target] : fuzz_targets()) {
    const std::string folder = SOURCE_FOLDER "/unit_tests/fuzz/seeds/" + name + "/";
    ASSERT_THAT(list_folder(folder), Not(IsEmpty())) << name;
    for (const std::string& file : list_folder(folder)) {
      const std::string seed = read_file(folder + file);
      const auto refusal_of = [read = target](const std::string& bytes) { return error_of([&] { read(bytes); }); };
      EXPECT_THAT(refusal_of(seed), testing::AnyOf("", "it is not signed")) << name << "/" << file;
      expect_for_all([&](const std::vector<std::pair<size_t, char>>& changes, size_t cut) {
        std::string bytes = seed;
        for (const auto& [place, byte] : changes) bytes[place % bytes.size()] = byte;
        refusal_of(bytes);
        refusal_of(bytes.substr(0, cut % bytes.size()));
      });
    }
  }
}

}  // namespace
}  // namespace clkiln
