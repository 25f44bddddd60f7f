#include "tools/worker/remotes/s3_site.h"

#include <algorithm>
#include <map>

#include "runtime/model/c_text.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"
#include "tools/worker/remotes/curl.h"

namespace clkiln {
namespace {

using Profile = std::map<std::string, std::string>;

/// Returns whether the file has one of `sections`. Values that `profile` has already stay.
bool read_profile(const std::string& path, const Strings& sections, Profile& profile) {
  bool found = false;
  bool inside = false;
  for (const std::string& line :
       split(replace_all(read_file_if_present(path).value_or(""), byte_order_mark, ""), "\r\n")) {
    const std::string_view text = trim(line);
    if (text.starts_with('[')) {
      inside = std::ranges::count(sections, trim(text.substr(1, text.find(']') - 1))) > 0;
      found = found || inside;
    } else if (const size_t equals = text.find('='); inside && equals != std::string::npos) {
      profile.try_emplace(lower_case(trim(text.substr(0, equals))), trim(text.substr(equals + 1)));
    }
  }
  return found;
}

Profile chosen_profile(const Strings& variables) {
  const auto file = [&](const char* variable, const char* name) {
    const std::string path = value_in(variables, variable);
    return path.empty() ? fmt::format("{}/.aws/{}", value_in(variables, "HOME"), name) : path;
  };
  const std::string named = value_in(variables, "AWS_PROFILE");
  const std::string name = named.empty() ? "default" : named;
  Profile profile;
  const bool has_credentials = read_profile(file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), {name}, profile);
  const bool has_config = read_profile(file("AWS_CONFIG_FILE", "config"), {"profile " + name, name}, profile);
  if (!named.empty() && !has_credentials && !has_config) fail("AWS_PROFILE: there is no profile {}", named);
  return profile;
}

}  // namespace

S3Site s3_site(const std::string& remote, const Strings& variables) {
  Profile profile = chosen_profile(variables);
  const auto setting = [&](const char* names, const char* key) {
    for (const std::string& name : split(names, " ")) {
      if (const std::string value = value_in(variables, name); !value.empty()) return std::string(trim(value));
    }
    return profile[key];
  };
  // A key, its secret and its token come from one place.
  if (!value_in(variables, "AWS_ACCESS_KEY_ID").empty()) {
    profile.erase("aws_secret_access_key");
    profile.erase("aws_session_token");
  }
  S3Site site{.region = setting("AWS_REGION AWS_DEFAULT_REGION", "region"),
              .key_id = setting("AWS_ACCESS_KEY_ID", "aws_access_key_id"),
              .secret = setting("AWS_SECRET_ACCESS_KEY", "aws_secret_access_key"),
              .session_token = setting("AWS_SESSION_TOKEN", "aws_session_token"),
              .authorities = setting("AWS_CA_BUNDLE", "ca_bundle")};
  if (site.key_id.empty() != site.secret.empty()) fail("of AWS's access key and its secret, only one is given");
  for (const char* way : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (site.key_id.empty() && profile.contains(way))
      fail("AWS's profile has {} instead of keys: run `aws configure export-credentials --format env`", way);
  }
  if (site.region.empty()) site.region = "us-east-1";
  const std::string in_headers = site.region + site.key_id + site.session_token;
  if (in_headers != printable(in_headers)) fail("AWS's region, access key or token holds a control character");

  const Strings path = split(remote.substr(std::string_view("s3://").size()), "/");
  if (path.empty() || url_escaped(path[0]) != path[0]) fail("it must be s3://BUCKET/PREFIX, with no login");
  std::string endpoint = setting("AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL", "endpoint_url");
  if (!endpoint.empty() && !matches_any({"http://*", "https://*"}, endpoint))
    fail("AWS's endpoint must start with https:// or http://");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", site.region, site.region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers no bucket with a dot in its name.
  site.url = !endpoint.empty()        ? fmt::format("{}/{}/", endpoint, path[0])
             : contains(path[0], ".") ? fmt::format("https://{}/{}/", host, path[0])
                                      : fmt::format("https://{}.{}/", path[0], host);
  for (size_t i = 1; i < path.size(); ++i) site.url += url_escaped(path[i]) + "/";
  return site;
}

}  // namespace clkiln
