#include "tools/worker/remotes/aws_credentials.h"

#include <mutex>
#include <nlohmann/json.hpp>

#include "runtime/model/c_text.h"
#include "runtime/support/os/process.h"
#include "tools/worker/remotes/curl.h"

namespace clkiln {
namespace {

/// For such text as 2026-01-02T03:04:05.6+01:00.
Time time_in(std::string text) {
  if (const size_t dot = text.find('.'); dot != std::string::npos)
    text.erase(dot, text.find_first_not_of("0123456789", dot + 1) - dot);
  std::tm parts{};
  if (strptime(text.c_str(), "%FT%T%z", &parts) == nullptr) fail("the time at which AWS's keys expire cannot be read");
  const std::chrono::seconds offset(parts.tm_gmtoff);
  return Time(std::chrono::seconds(timegm(&parts))) - offset;
}

/// Empty unless `json` is an object with such a text.
std::string text_field(const nlohmann::json& json, const char* name) {
  return json.is_object() && json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
}

/// What the process says on its standard error may hold secrets, and is not repeated.
AwsKeys keys_from_process(const std::string& command, const AwsProfile& profile, Duration patience) {
  const File output = File::create_in_memory();
  const std::optional<int> status =
      wait_for(start_child({{"/bin/sh", "-c", command}, profile.variables(), -1, output.descriptor()}), patience);
  if (!status) fail("credential_process has not ended within {}; see remote_timeout", readable_time(patience));
  if (*status != 0) fail("credential_process has ended with status {}; run it by hand to see why", *status);
  const auto json = nlohmann::json::parse(output.read_at(0, 1 << 20), nullptr, false);
  AwsKeys keys{text_field(json, "AccessKeyId"), text_field(json, "SecretAccessKey"), text_field(json, "SessionToken")};
  if (keys.id.empty() || json.value("Version", nlohmann::json()) != 1)
    fail("credential_process has printed no JSON with Version 1 and an AccessKeyId");
  if (const std::string time = text_field(json, "Expiration"); !time.empty()) keys.expires_at = time_in(time);
  if (keys.expires_at < now()) fail("credential_process has printed keys that have expired");
  return keys;
}

std::string token_from_github(const AwsProfile& profile, Duration patience) {
  const std::string url = profile.setting({"ACTIONS_ID_TOKEN_REQUEST_URL"});
  const std::string bearer = profile.setting({"ACTIONS_ID_TOKEN_REQUEST_TOKEN"});
  if (bearer != printable(bearer)) fail("ACTIONS_ID_TOKEN_REQUEST_TOKEN holds a control character");
  const Curl curl(profile.setting({"SSL_CERT_FILE"}));
  curl.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl.set(CURLOPT_XOAUTH2_BEARER, bearer.c_str());
  const auto [status, page] = curl.fetch(
      "GitHub", fmt::format("{}{}audience=sts.amazonaws.com", url, contains(url, "?") ? '&' : '?'), patience);
  std::string token = text_field(nlohmann::json::parse(page, nullptr, false), "value");
  if (status != 200 || token.empty()) fail("GitHub gives no identity token, and answers with status {}", status);
  return token;
}

AwsKeys keys_for_token(const std::string& token, const std::string& role, const AwsProfile& profile,
                       Duration patience) {
  const std::string session = profile.setting({"AWS_ROLE_SESSION_NAME"}, "role_session_name");
  const std::string form = fmt::format(
      "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}&RoleSessionName={}&WebIdentityToken={}",
      url_escaped(role), url_escaped(session.empty() ? "clkiln" : session),
      url_escaped(std::string(trim(replace_all(token, byte_order_mark, "")))));
  const std::string endpoint = profile.endpoint_of("sts");
  const Curl curl(profile.authorities());
  curl.set(CURLOPT_POSTFIELDS, form.c_str());
  const auto [status, page] =
      curl.fetch("STS", (endpoint.empty() ? "https://" + profile.host_of("sts") : endpoint) + "/", patience);
  const std::string error = contains(page, "<Code>") ? safe_file_name(element_in(page, "Code")) : "no reason";
  if (status == 429 || status >= 500 || matches_any({"IDPCommunicationError", "Throttling"}, error))
    throw Stumble(fmt::format("STS answers with status {}, {}", status, error));
  if (error.starts_with("ExpiredToken")) fail("STS says that the web identity token has expired");
  if (status != 200 || element_in(page, "AccessKeyId").empty())
    fail("STS gives no keys for the web identity token: status {}, {}", status, error);
  return {element_in(page, "AccessKeyId"), element_in(page, "SecretAccessKey"), element_in(page, "SessionToken"),
          time_in(element_in(page, "Expiration"))};
}

AwsKeys keys_of_role(const std::string& role, const std::string& token_file, const AwsProfile& profile,
                     Duration patience) {
  if (role.empty()) fail("a web identity token is named, but no role: set AWS_ROLE_ARN");
  if (!token_file.empty()) return keys_for_token(read_file(token_file), role, profile, patience);
  if (profile.setting({"ACTIONS_ID_TOKEN_REQUEST_URL"}).empty())
    fail("AWS's role is named, but no file with a web identity token, and GitHub offers none");
  return keys_for_token(token_from_github(profile, patience / 2), role, profile, patience / 2);
}

constexpr std::string_view advice_for_other_kinds =
    "clkiln cannot use; `credential_process = aws configure export-credentials --profile NAME` in a further profile "
    "can stand in";

void refuse_in_profile(const AwsProfile& profile, Names keys) {
  for (const char* key : keys) {
    if (!profile.setting({}, key).empty()) fail("AWS's profile has {}, which {}", key, advice_for_other_kinds);
  }
}

void refuse_variables(const AwsProfile& profile, Names names) {
  for (const char* name : names) {
    if (!profile.setting({name}).empty()) fail("{} is set, which {}", name, advice_for_other_kinds);
  }
}

/// In the order of AWS's own tools. A source that we cannot use ends the search, since a later one would sign as
/// somebody else, and reading anonymously would only look like a cache that never hits.
AwsKeys keys_of_first_source(const AwsProfile& profile, Duration patience) {
  // A key, its secret and its token come from one place.
  AwsKeys of_variables{profile.setting({"AWS_ACCESS_KEY_ID"}), profile.setting({"AWS_SECRET_ACCESS_KEY"}),
                       profile.setting({"AWS_SESSION_TOKEN"})};
  const bool are_base_of_role = profile.setting({}, "credential_source") == "Environment";
  if (!are_base_of_role && (!of_variables.id.empty() || !of_variables.secret.empty())) return of_variables;
  refuse_in_profile(profile, {"source_profile", "credential_source"});

  const std::string role = profile.setting({"AWS_ROLE_ARN"}, "role_arn");
  const std::string token_file = profile.setting({"AWS_WEB_IDENTITY_TOKEN_FILE"}, "web_identity_token_file");
  if (!role.empty() || !token_file.empty()) return keys_of_role(role, token_file, profile, patience);
  refuse_in_profile(profile, {"sso_session", "sso_start_url", "sso_account_id", "sso_role_name", "login_session"});

  AwsKeys of_profile{profile.setting({}, "aws_access_key_id"), profile.setting({}, "aws_secret_access_key"),
                     profile.setting({}, "aws_session_token")};
  if (!of_profile.id.empty()) return of_profile;
  if (const std::string command = profile.setting({}, "credential_process"); !command.empty())
    return keys_from_process(command, profile, patience);
  refuse_variables(profile, {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                             "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ACCESS_KEY", "AWS_CREDENTIAL_FILE"});
  if (!of_variables.session_token.empty() || !of_profile.session_token.empty())
    fail("AWS's session token is given, but no access key");
  return of_profile;
}

}  // namespace

std::string element_in(const std::string& page, std::string_view name) {
  const size_t start = page.find(fmt::format("<{}>", name));
  if (start == std::string::npos) return {};
  const std::string_view rest = std::string_view(page).substr(start + name.size() + 2);
  return std::string(trim(rest.substr(0, rest.find('<'))));
}

AwsKeys obtain_keys(const AwsProfile& profile, Duration patience) {
  try {
    AwsKeys keys = keys_of_first_source(profile, patience);
    if (keys.id.empty() != keys.secret.empty()) fail("of AWS's access key and its secret, only one is given");
    const std::string in_headers = keys.id + keys.session_token;
    if (in_headers != printable(in_headers)) fail("AWS's access key or token holds a control character");
    return keys;
  } catch (const Stumble&) {
    throw;
  } catch (const Error& error) {
    throw BadCredentials(error.what());
  }
}

AwsKeys current_keys(const AwsProfile& profile, Duration patience) {
  static std::mutex mutex;
  static AwsKeys keys;
  static std::string trouble;
  static Time ask_again_at;
  const std::lock_guard lock(mutex);
  if (now() >= ask_again_at) {
    try {
      keys = obtain_keys(profile, patience);
      trouble.clear();
      ask_again_at = keys.expires_at - std::min<Duration>(5min, (keys.expires_at - now()) / 2);
    } catch (const BadCredentials& error) {
      trouble = error.what();
      ask_again_at = now() + 30s;  // each key of a batch would otherwise wait for the same failure
    }
  }
  if (!trouble.empty()) throw BadCredentials(trouble);
  return keys;
}

}  // namespace clkiln
