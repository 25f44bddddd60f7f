// libcurl, which is loaded on first use: it brings some thirty libraries, which would slow each start of the worker.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <optional>

#include "runtime/support/settings.h"

#define CLKILN_CURL(name) reinterpret_cast<decltype(&(name))>(curl_function(#name))

namespace clkiln {

/// Throws Error if the library or the function is missing.
void* curl_function(const char* name);
/// Whether it is 7.85 or later. An older one cannot sign for S3, and may take a token along on a redirect.
bool curl_is_recent();

/// One connection's settings, with ours for timeouts and certificates.
class Curl {
 public:
  /// `authorities` is a file of certificates to trust in place of the system's, or empty.
  explicit Curl(const std::string& authorities);

  template <typename Value>
  void set(CURLoption option, Value value) const {
    CLKILN_CURL(curl_easy_setopt)(get(), option, value);
  }
  template <typename Value>
  Value info(CURLINFO name) const {
    Value value{};
    CLKILN_CURL(curl_easy_getinfo)(get(), name, &value);
    return value;
  }
  CURL* get() const { return handle_.get(); }

  /// For a server that asks who we are.
  void show_certificate(const RemoteSettings& settings) const;
  /// The status and a short page. Throws Error, which starts with `server`, if none comes.
  std::pair<long, std::string> fetch(std::string_view server, const std::string& url, Duration patience) const;

  // A bare connection to HOST:PORT, for a protocol that libcurl does not know.
  [[nodiscard]] CURLcode connect(const std::string& server, bool secure) const;
  [[nodiscard]] CURLcode send(std::string_view bytes) const;
  /// The next bytes. Empty if the server has hung up, and nothing if it stays silent.
  std::optional<std::string> receive() const;

 private:
  const std::unique_ptr<CURL, void (*)(CURL*)> handle_;
};

std::string curl_error_text(CURLcode code);
/// For one part of a path.
std::string url_escaped(const std::string& text);

/// A part that the text lacks is empty. Percent signs are decoded.
struct Url {
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string path;
};
/// Throws Error, which does not repeat `text`, if that is no URL.
Url parse_url(const std::string& text);

}  // namespace clkiln
