#include "tools/worker/remotes/curl.h"

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"

namespace clkiln {
namespace {

constexpr Duration longest_silence = 10s;

/// The portable archive has one, since that of an old distribution cannot sign for S3. Empty if there is none.
const std::string& own_curl() {
  static const std::string path = own_prefix() + "/lib/clkiln/libcurl.so.4";
  static const std::string found = exists(path) ? path : "";
  return found;
}

}  // namespace

void* curl_function(const char* name) {
  static const SharedLibrary library(own_curl().empty() ? "libcurl.so.4" : own_curl(), SharedLibrary::Binding::lazy);
  if (!library) fail("libcurl is not installed");
  void* const function = library.symbol(name);
  if (function == nullptr) fail("libcurl is too old to have {}", name);
  return function;
}

bool curl_is_recent() { return CLKILN_CURL(curl_version_info)(CURLVERSION_FIRST)->version_num >= 0x075500; }

Curl::Curl(const std::string& authorities) : handle_(CLKILN_CURL(curl_easy_init)(), CLKILN_CURL(curl_easy_cleanup)) {
  if (!handle_) fail("libcurl does not start");
  if (!authorities.empty()) {
    set(CURLOPT_CAINFO, authorities.c_str());
  } else if (!own_curl().empty()) {
    set(CURLOPT_CAINFO, (folder_of(own_curl()) + "/cacert.pem").c_str());
    set(CURLOPT_CAPATH, "/etc/ssl/certs");
  }
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
}

void Curl::show_certificate(const RemoteSettings& settings) const {
  for (const auto& [option, path] :
       {std::pair{CURLOPT_SSLCERT, settings.certificate}, {CURLOPT_SSLKEY, settings.certificate_key}}) {
    if (path.empty()) continue;
    File::must_open(path);  // libcurl would not say which file it lacks
    set(option, path.c_str());
  }
}

std::pair<long, std::string> Curl::fetch(std::string_view server, const std::string& url, Duration patience) const {
  const curl_write_callback receive = [](char* bytes, size_t /*one*/, size_t size, void* page) {
    return static_cast<std::string*>(page)->append(bytes, size).size() > 1 << 20 ? 0 : size;
  };
  std::string page;
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_TIMEOUT_MS, std::max<long>(1, patience / 1ms));
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &page);
  if (const CURLcode code = CLKILN_CURL(curl_easy_perform)(get())) fail("{}: {}", server, curl_error_text(code));
  return {info<long>(CURLINFO_RESPONSE_CODE), page};
}

CURLcode Curl::connect(const std::string& server, bool secure) const {
  set(CURLOPT_URL, fmt::format("{}://{}", secure ? "https" : "http", server).c_str());
  set(CURLOPT_CONNECT_ONLY, 1L);
  set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  set(CURLOPT_PROXY, "");
  return CLKILN_CURL(curl_easy_perform)(get());
}

CURLcode Curl::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    size_t sent = 0;
    const CURLcode code = CLKILN_CURL(curl_easy_send)(get(), bytes.data(), bytes.size(), &sent);
    bytes.remove_prefix(sent);
    if (code == CURLE_OK) continue;
    if (code != CURLE_AGAIN) return code;
    if (!wait_until_writable(info<curl_socket_t>(CURLINFO_ACTIVESOCKET), longest_silence))
      return CURLE_OPERATION_TIMEDOUT;
  }
  return CURLE_OK;
}

std::optional<std::string> Curl::receive() const {
  std::string block(1 << 16, '\0');
  size_t size = 0;
  while (CLKILN_CURL(curl_easy_recv)(get(), block.data(), block.size(), &size) == CURLE_AGAIN) {
    if (wait_until_readable({info<curl_socket_t>(CURLINFO_ACTIVESOCKET)}, longest_silence).empty()) return std::nullopt;
  }
  block.resize(size);
  return block;
}

std::string curl_error_text(CURLcode code) {
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    return "its certificate is not trusted, or is for another host; SSL_CERT_FILE can name other authorities";
  return CLKILN_CURL(curl_easy_strerror)(code);
}

std::string url_escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> escaped(CLKILN_CURL(curl_easy_escape)(nullptr, text.c_str(), 0),
                                                       CLKILN_CURL(curl_free));
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

Url parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(CLKILN_CURL(curl_url)(), CLKILN_CURL(curl_url_cleanup));
  if (const CURLUcode code =
          CLKILN_CURL(curl_url_set)(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME))
    fail("its address is not valid{}",
         curl_is_recent() ? fmt::format(": {}", CLKILN_CURL(curl_url_strerror)(code)) : "");
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    CLKILN_CURL(curl_url_get)(url.get(), which, &value, CURLU_URLDECODE);
    const std::unique_ptr<char, void (*)(void*)> owned(value, CLKILN_CURL(curl_free));
    return std::string(value != nullptr ? value : "");
  };
  return {part(CURLUPART_USER), part(CURLUPART_PASSWORD), part(CURLUPART_HOST), part(CURLUPART_PORT),
          part(CURLUPART_PATH)};
}

}  // namespace clkiln
