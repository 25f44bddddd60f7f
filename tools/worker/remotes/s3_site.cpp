#include "tools/worker/remotes/s3_site.h"

#include "tools/worker/remotes/curl.h"

namespace clkiln {

std::string s3_address(const std::string& remote, const AwsProfile& profile) {
  const Strings path = split(remote.substr(std::string_view("s3://").size()), "/");
  if (path.empty() || url_escaped(path[0]) != path[0]) fail("it must be s3://BUCKET/PREFIX, with no login");
  const std::string& bucket = path[0];
  std::string style = profile.setting({}, "s3.addressing_style");
  if (style.empty()) style = profile.setting({}, "services.s3.addressing_style");
  if (style.empty()) style = profile.setting({}, "addressing_style");
  if (!matches_any({"", "auto", "path", "virtual"}, style))
    fail("AWS's addressing_style must be auto, path or virtual");

  const std::string endpoint = profile.endpoint_of("s3");
  std::string address = endpoint.empty() ? "https://" + profile.host_of("s3") : endpoint;
  // AWS's certificate covers no bucket with a dot in its name.
  if (style == "virtual" || (style != "path" && endpoint.empty() && !contains(bucket, ".")))
    address.insert(address.find("://") + 3, bucket + ".");
  else
    address += "/" + bucket;
  for (size_t i = 1; i < path.size(); ++i) address += "/" + url_escaped(path[i]);
  return address + "/";
}

}  // namespace clkiln
