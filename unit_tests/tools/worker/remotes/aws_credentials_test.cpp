#include "tools/worker/remotes/aws_credentials.h"

#include "unit_tests/support/in_folder.h"
#include "unit_tests/support/server.h"

namespace clkiln {
namespace {

const std::string base_keys = "aws_access_key_id = BASE\naws_secret_access_key = B\n";

class AwsCredentials : public InFolder {
 protected:
  AwsCredentials() { set_variable("no_proxy", "*"); }
  AwsKeys keys(Strings variables = {}, Duration patience = 20s) const {
    variables.insert(variables.end(), {"HOME=" + path(""), "PATH=/usr/bin:/bin"});
    return obtain_keys(AwsProfile(variables), patience);
  }
  std::string all_of(const Strings& variables = {}) const {
    const AwsKeys found = keys(variables);
    return found.id + found.secret + found.session_token;
  }
  std::string trouble_with(const std::string& profile, const Strings& variables = {}, Duration patience = 20s) const {
    write(".aws/config", "[default]\n" + profile);
    return error_of([&] { keys(variables, patience); });
  }
  static std::string url_of(const Listener& server) { return fmt::format("http://127.0.0.1:{}", server.port); }
};

TEST_F(AwsCredentials, VariablesBeatTheProfileAndNeverMixWithItsKeys) {
  write(".aws/credentials", "[ci]\naws_access_key_id=A\naws_secret_access_key=B\naws_session_token=C==\n");
  EXPECT_EQ(all_of({"AWS_PROFILE=ci"}), "ABC==");
  EXPECT_EQ(all_of({"AWS_PROFILE=ci", "AWS_ACCESS_KEY_ID=D", "AWS_SECRET_ACCESS_KEY=E"}), "DE");
  EXPECT_EQ(all_of(), "");
  EXPECT_THAT(trouble_with(base_keys, {"AWS_SECRET_ACCESS_KEY=E"}), HasSubstr("only one is given"));
}

TEST_F(AwsCredentials, AProcessGivesKeysAndTheirEnd) {
  write(
      "the keys",
      R"({"Version": 1, "AccessKeyId": "A", "SecretAccessKey": "B", "SessionToken": "C", "Expiration": "2100-01-01T01:00:00.25+01:00"})");
  write(".aws/config", "[default]\r\ncredential_process = cat \"the keys\"\r\n");
  EXPECT_EQ(all_of(), "ABC");
  EXPECT_EQ(keys().expires_at, std::chrono::sys_days(std::chrono::year(2100) / 1 / 1));
}

TEST_F(AwsCredentials, AProcessThatFailsHangsOrPrintsRubbishIsNamedWithoutItsWords) {
  EXPECT_EQ(trouble_with("credential_process = echo s3cret; echo s3cret >&2; exit 3"),
            "credential_process has ended with status 3; run it by hand to see why");
  EXPECT_THAT(trouble_with("credential_process = sleep 600 | cat", {}, 50ms), HasSubstr("has not ended within"));
  EXPECT_THAT(trouble_with("credential_process = echo [s3cret"), AllOf(HasSubstr("no JSON"), Not(HasSubstr("s3cret"))));
  write("old", R"({"Version": 1, "AccessKeyId": "A", "SecretAccessKey": "B", "Expiration": "2001-01-01T00:00:00Z"})");
  EXPECT_THAT(trouble_with("credential_process = cat old"), HasSubstr("have expired"));
}

TEST_F(AwsCredentials, AWebIdentityTokenFromAFileOrFromGitHubIsTradedForKeys) {
  const MockServer server([](const std::string& request) -> MockServer::Answer {
    if (request.starts_with("GET /id?v=2&audience=sts.amazonaws.com ") && contains(request, "Bearer job"))
      return {"200 OK", R"({"value": "a.b+c"})"};
    if (!request.ends_with("RoleArn=arn%3Arole&RoleSessionName=clkiln&WebIdentityToken=a.b%2Bc"))
      return {"400 Bad Request", "<Error><Code>ExpiredTokenException</Code><Message>s3cret</Message></Error>"};
    return {"200 OK",
            "<Credentials><SessionToken>C</SessionToken><SecretAccessKey>B</SecretAccessKey>"
            "<Expiration>2100-01-01T00:00:00Z</Expiration><AccessKeyId>A</AccessKeyId></Credentials>"};
  });
  const std::string sts = "AWS_ENDPOINT_URL_STS=" + url_of(server);
  write("token",
        "\xef\xbb\xbf"
        "a.b+c\r\n");
  EXPECT_EQ(all_of({sts, "AWS_ROLE_ARN=arn:role", "AWS_WEB_IDENTITY_TOKEN_FILE=token"}), "ABC");
  // A runner of one's own may have further credentials.
  write(".aws/config", "[default]\n" + base_keys);
  EXPECT_EQ(all_of({sts, "AWS_ROLE_ARN=arn:role", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job",
                    "ACTIONS_ID_TOKEN_REQUEST_URL=" + url_of(server) + "/id?v=2",
                    "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + url_of(server)}),
            "ABC");
  write("token", "old");
  EXPECT_EQ(trouble_with("role_arn = arn:role\nweb_identity_token_file = token", {sts}),
            "STS says that the web identity token has expired");
}

TEST_F(AwsCredentials, AProfileWithARoleOrSsoNeverSignsWithItsBaseKeys) {
  write("base", R"({"Version": 1, "AccessKeyId": "BASE", "SecretAccessKey": "B"})");
  for (const std::string& base : {base_keys, std::string("credential_process = cat base\n")}) {
    EXPECT_THAT(trouble_with(base + "role_arn = x\nsource_profile = default"), HasSubstr("has source_profile"));
    EXPECT_THAT(trouble_with(base + "role_arn = x"), HasSubstr("role is named"));
    for (const std::string key : {"sso_session", "sso_start_url", "login_session"})
      EXPECT_THAT(trouble_with(base + key + " = x"), HasSubstr("has " + key));
  }
  const Strings variables{"AWS_ACCESS_KEY_ID=D", "AWS_SECRET_ACCESS_KEY=E"};
  EXPECT_THAT(trouble_with("role_arn = x\ncredential_source = Environment", variables),
              HasSubstr("has credential_source"));
  EXPECT_EQ(trouble_with("role_arn = x\nsource_profile = y", variables), "");
}

TEST_F(AwsCredentials, AnyOtherKindIsRefusedByName) {
  EXPECT_THAT(trouble_with("sso_session = x"), HasSubstr("has sso_session, which clkiln cannot use"));
  EXPECT_THAT(trouble_with("", {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/x"}),
              HasSubstr("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI is set"));
  EXPECT_THAT(trouble_with("", {"AWS_ROLE_ARN=x"}), HasSubstr("no file with a web identity token"));
  EXPECT_THAT(trouble_with("", {"AWS_WEB_IDENTITY_TOKEN_FILE=x"}), HasSubstr("AWS_ROLE_ARN"));
}

}  // namespace
}  // namespace clkiln
