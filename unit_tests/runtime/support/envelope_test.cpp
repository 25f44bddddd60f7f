#include "runtime/support/envelope.h"

#include "unit_tests/support/in_folder.h"
#include "unit_tests/support/property.h"

namespace clkiln {
namespace {

TEST(Envelope, GivesBackItsPayloadAndNoticesAnyChangedByte) {
  expect_for_all([](const std::string& payload, size_t position, bool large) {
    const std::string whole = payload + std::string(large ? 300'000 : 0, 'x');
    std::string sealed = seal("TEST", whole);
    RC_ASSERT(unseal("TEST", sealed) == whole);
    RC_ASSERT_THROWS_AS(unseal("TEST", sealed.substr(0, position % sealed.size())), Error);
    sealed[position % sealed.size()] ^= 0x10;
    RC_ASSERT_THROWS_AS(unseal("TEST", sealed), Error);
  });
}

struct Earlier {
  std::string name;
  CLKILN_FIELDS(name)
};
struct Later {
  std::string name;
  int added = 5;
  CLKILN_FIELDS(name, added)
};

TEST(Packing, RecordsOpenInEarlierAndLaterVersions) {
  EXPECT_EQ(unpack<Later>(pack(Earlier{"n"})).added, 5);
  EXPECT_EQ(unpack<Earlier>(pack(Later{"n", -3})).name, "n");
  EXPECT_EQ(unpack<Later>(pack(Later{"n", -3})).added, -3);
}

}  // namespace
}  // namespace clkiln
