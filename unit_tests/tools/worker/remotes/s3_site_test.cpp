#include "tools/worker/remotes/s3_site.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using S3Sites = InFolder;

TEST_F(S3Sites, TheAddressFollowsFromTheBucketAndTheRegion) {
  EXPECT_EQ(s3_site("s3://kiln", {}).url, "https://kiln.s3.us-east-1.amazonaws.com/");
  EXPECT_EQ(s3_site("s3://a.b/x y/", {"AWS_DEFAULT_REGION=eu-west-1"}).url,
            "https://s3.eu-west-1.amazonaws.com/a.b/x%20y/");
  EXPECT_THAT(error_of([] { s3_site("s3://key:secret@kiln", {}); }), HasSubstr("with no login"));
}

TEST_F(S3Sites, VariablesBeatTheProfileAndNeverMixWithItsKeys) {
  write(".aws/config", "\xef\xbb\xbf[profile ci]\r\nregion = eu-north-1\r\n[profile sso]\r\nsso_session = x\r\n");
  write(".aws/credentials", "[ci]\naws_access_key_id=A\naws_secret_access_key=B\naws_session_token=C==\n");
  const std::string home = "HOME=" + path("");
  const S3Site site = s3_site("s3://kiln", {home, "AWS_PROFILE=ci"});
  EXPECT_EQ(site.region + site.key_id + site.secret + site.session_token, "eu-north-1ABC==");
  const S3Site own = s3_site("s3://kiln", {home, "AWS_PROFILE=ci", "AWS_ACCESS_KEY_ID=D", "AWS_SECRET_ACCESS_KEY=E"});
  EXPECT_EQ(own.key_id + own.secret + own.session_token, "DE");
  EXPECT_EQ(s3_site("s3://kiln", {home}).key_id, "");
  EXPECT_THAT(error_of([&] { s3_site("s3://kiln", {home, "AWS_PROFILE=gone"}); }), HasSubstr("no profile gone"));
  EXPECT_THAT(error_of([&] { s3_site("s3://kiln", {home, "AWS_PROFILE=sso"}); }), HasSubstr("export-credentials"));
}

}  // namespace
}  // namespace clkiln
