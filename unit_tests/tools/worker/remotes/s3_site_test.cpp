#include "tools/worker/remotes/s3_site.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class S3Sites : public InFolder {
 protected:
  std::string address(const std::string& remote, Strings variables = {}) const {
    variables.push_back("HOME=" + path(""));
    return s3_address(remote, AwsProfile(variables));
  }
};

TEST_F(S3Sites, TheAddressFollowsFromTheBucketAndTheRegion) {
  EXPECT_EQ(address("s3://kiln"), "https://kiln.s3.us-east-1.amazonaws.com/");
  EXPECT_EQ(address("s3://a.b/x y/", {"AWS_DEFAULT_REGION=eu-west-1"}),
            "https://s3.eu-west-1.amazonaws.com/a.b/x%20y/");
  EXPECT_EQ(address("s3://kiln", {"AWS_REGION=eusc-de-east-1"}), "https://kiln.s3.eusc-de-east-1.amazonaws.eu/");
  EXPECT_THAT(error_of([&] { address("s3://key:secret@kiln"); }), HasSubstr("with no login"));
}

TEST_F(S3Sites, AProfilesServicesAndAddressingStyleCount) {
  write(".aws/config",
        "\xef\xbb\xbf[default]\r\nendpoint_url = http://all\r\nservices = site\r\n"
        "[services site]\r\nsts =\r\n  endpoint_url = http://sts\r\ns3 =\r\n  # endpoint_url = http://old\r\n  "
        "endpoint_url = http://store:9000/\r\n"
        "[profile named]\r\nservices = site\r\ns3 =\r\n\taddressing_style = virtual\r\n"
        "[profile paths]\r\ns3 =\r\n  addressing_style = path\r\ndynamodb =\r\n  endpoint_url = http://other\r\nregion "
        "= eu-north-1\r\n"
        "[profile lost]\r\nservices = gone\r\n");
  EXPECT_EQ(address("s3://kiln/a"), "http://store:9000/kiln/a/");
  EXPECT_EQ(address("s3://kiln", {"AWS_ENDPOINT_URL=http://variable"}), "http://variable/kiln/");
  EXPECT_EQ(address("s3://kiln/a", {"AWS_PROFILE=named"}), "http://kiln.store:9000/a/");
  EXPECT_EQ(address("s3://kiln", {"AWS_PROFILE=paths"}), "https://s3.eu-north-1.amazonaws.com/kiln/");
  EXPECT_THAT(error_of([&] { address("s3://kiln", {"AWS_PROFILE=lost"}); }), HasSubstr("no section [services gone]"));
  EXPECT_THAT(error_of([&] { address("s3://kiln", {"AWS_PROFILE=gone"}); }), HasSubstr("no profile gone"));
}

}  // namespace
}  // namespace clkiln
