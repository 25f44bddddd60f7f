#include "tools/worker/remotes/aws_profile.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// Returns whether the file has one of `sections`. Its keys get `prefix`, and those that `values` has already stay.
bool read_sections(const std::string& path, const Strings& sections, const std::string& prefix,
                   std::map<std::string, std::string>& values) {
  bool found = false;
  bool inside = false;
  std::string outer;
  size_t outer_indent = 0;
  for (const std::string& line :
       split(replace_all(read_file_if_present(path).value_or(""), byte_order_mark, ""), "\r\n")) {
    const std::string_view text = trim(line);
    const size_t equals = text.find('=');
    if (text.starts_with('[')) {
      inside = std::ranges::count(sections, join(split(text.substr(1, text.find(']') - 1), " \t\""), " ")) > 0;
      found = found || inside;
      outer.clear();
    } else if (inside && equals != std::string::npos && text[0] != '#' && text[0] != ';') {
      const std::string key = lower_case(trim(text.substr(0, equals)));
      const std::string_view value = trim(text.substr(equals + 1));
      const size_t indent = text.data() - line.data();
      if (indent <= outer_indent) outer.clear();
      if (!value.empty()) values.try_emplace(fmt::format("{}{}{}", prefix, outer, key), value);
      if (!value.empty() || !outer.empty()) continue;
      outer = key + ".";
      outer_indent = indent;
    }
  }
  return found;
}

}  // namespace

AwsProfile::AwsProfile(Strings variables) : variables_(std::move(variables)) {
  const auto file = [&](const char* variable, const char* name) {
    const std::string home = value_in(variables_, "HOME");
    const std::string path = value_in(variables_, variable);
    if (path.empty()) return fmt::format("{}/.aws/{}", home, name);
    return path.starts_with("~/") ? home + path.substr(1) : path;
  };
  const std::string config = file("AWS_CONFIG_FILE", "config");
  const std::string named = setting({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  const std::string name = named.empty() ? "default" : named;
  const bool has_credentials = read_sections(file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), {name}, "", values_);
  const bool has_config = read_sections(config, {"profile " + name, name}, "", values_);
  if (!named.empty() && !has_credentials && !has_config) fail("AWS_PROFILE: there is no profile {}", named);
  const std::string services = setting({}, "services");
  if (!services.empty() && !read_sections(config, {"services " + services}, "services.", values_))
    fail("{}: there is no section [services {}]", config, services);
}

std::string AwsProfile::setting(Names variables, const std::string& key) const {
  for (const char* name : variables) {
    if (const std::string value = value_in(variables_, name); !value.empty()) return std::string(trim(value));
  }
  return values_.contains(key) ? values_.at(key) : "";
}

std::string AwsProfile::region() const {
  std::string region = setting({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
  if (region.empty()) return "us-east-1";
  if (region != safe_file_name(region)) fail("AWS's region must consist of letters, digits and dashes");
  return region;
}

std::string AwsProfile::endpoint_of(const std::string& service) const {
  const char* variable = service == "s3" ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL_STS";
  std::string endpoint = setting({variable, "AWS_ENDPOINT_URL"}, fmt::format("services.{}.endpoint_url", service));
  if (endpoint.empty()) endpoint = setting({}, "endpoint_url");
  // Many guides for other servers put it there.
  if (endpoint.empty()) endpoint = setting({}, service + ".endpoint_url");
  if (!endpoint.empty() && !matches_any({"http://*", "https://*"}, endpoint))
    fail("AWS's endpoint must start with https:// or http://");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint;
}

std::string AwsProfile::host_of(const std::string& service) const {
  const std::string name = region();
  const char* ending = name.starts_with("cn-") ? "com.cn" : name.starts_with("eusc-") ? "eu" : "com";
  return fmt::format("{}.{}.amazonaws.{}", service, name, ending);
}

std::string AwsProfile::authorities() const {
  const std::string own = setting({"AWS_CA_BUNDLE"}, "ca_bundle");
  return own.empty() ? setting({"SSL_CERT_FILE"}) : own;
}

}  // namespace clkiln
