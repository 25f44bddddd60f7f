// The fuzz targets on seeded changes to their seeds, so that CI runs them without libFuzzer.
#include "tools/lib/binaries/reading.h"
#include "tools/lib/transfer/bundle.h"
#include "unit_tests/fuzz/targets.h"
#include "unit_tests/support/in_folder.h"
#include "unit_tests/support/property.h"

namespace clkiln {
namespace {

using Readers = InFolder;

using Changes = std::vector<std::pair<size_t, char>>;

std::string with_changes(std::string bytes, const Changes& changes) {
  for (const auto& [place, byte] : changes) bytes[place % bytes.size()] = byte;
  return bytes;
}

std::string seed_folder(const std::string& target) { return SOURCE_FOLDER "/unit_tests/fuzz/seeds/" + target + "/"; }

TEST_F(Readers, TakeTheirSeedsSurviveAnyChangeAndRefuseWhatIsNoLongerOfTheirFormat) {
  for (const auto& [name, target] : fuzz_targets()) {
    ASSERT_THAT(list_folder(seed_folder(name)), Not(IsEmpty())) << name;
    size_t refusals = 0;
    for (const std::string& file : list_folder(seed_folder(name))) {
      const std::string seed = read_file(seed_folder(name) + file);
      const auto refusal_of = [read = target](const std::string& bytes) { return error_of([&] { read(bytes); }); };
      const std::string of_seed = refusal_of(seed);
      EXPECT_THAT(of_seed, testing::AnyOf("", "it is not signed")) << name << "/" << file;
      expect_for_all([&](const Changes& changes, size_t cut) {
        const std::string bytes = with_changes(seed, changes);
        refusals += refusal_of(bytes) != of_seed ? 1 : 0;
        refusals += refusal_of(bytes.substr(0, cut % bytes.size())) != of_seed ? 1 : 0;
      });
    }
    // Nearly any text is a source or a string of options.
    if (!matches_any({"headers", "options"}, name)) {
      EXPECT_GT(refusals, 100U) << name;
    }
  }
}

TEST_F(Readers, RefuseEveryChangeToARecord) {
  const std::string seed = read_file(seed_folder("envelope") + "entry");
  const auto is_refused = [](const std::string& bytes) {
    return !error_of([&] { fuzz_targets().at("envelope")(bytes); }).empty();
  };
  expect_for_all([&](const Changes& changes, size_t cut) {
    RC_ASSERT(is_refused(with_changes(seed, changes)) == (with_changes(seed, changes) != seed));
    RC_ASSERT(is_refused(seed.substr(0, cut % seed.size())));
  });
}

TEST_F(Readers, RefuseEveryChangeToABundleThatWouldChangeAMember) {
  const auto members_of = [](const std::string& bytes) {
    write("bundle", bytes);
    std::string members;
    const auto add = [&](const BundleMember& member) { members += member.key + member.bytes; };
    return error_of([&] { read_bundle("bundle", add); }).empty() ? members : "refused";
  };
  const std::string seed = read_file(seed_folder("bundle") + "bundle");
  const std::string whole = members_of(seed);
  ASSERT_NE(whole, "refused");
  expect_for_all([&](const Changes& changes, size_t cut) {
    for (const std::string& bytes : {with_changes(seed, changes), seed.substr(0, cut % seed.size())}) {
      const std::string members = members_of(bytes);
      RC_ASSERT(members == "refused" || members == whole);
    }
  });
}

}  // namespace
}  // namespace clkiln
