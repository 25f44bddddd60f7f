// A remote on any HTTP server that has GET and PUT.

#include <algorithm>
#include <future>

#include "runtime/cache/remote/servers/curl.h"
#include "runtime/cache/remote/servers/remote_store.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

class HttpStore : public RemoteStore {
 public:
  explicit HttpStore(const Settings& settings)
      : settings_(settings),
        base_(settings.remote),
        curl_(CLKILN_CURL(curl_easy_init)(), CLKILN_CURL(curl_easy_cleanup)),
        headers_(nullptr, CLKILN_CURL(curl_slist_free_all)) {
    if (!curl_) fail("libcurl does not start");
    if (!base_.ends_with('/')) base_ += '/';
    for (const char* header : {"Expect:", "Content-Type: application/octet-stream"})
      headers_.reset(CLKILN_CURL(curl_slist_append)(headers_.release(), header));
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (settings.remote_token != printable(settings.remote_token))
      fail("remote_token holds a line end or another control character");
    if (!settings.remote_token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, settings.remote_token.c_str());
    }
    if (const std::string authorities = variable("SSL_CERT_FILE"); !authorities.empty())
      set(CURLOPT_CAINFO, authorities.c_str());
    set(CURLOPT_USERAGENT, "clkiln/" CLKILN_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 100L);
    set(CURLOPT_LOW_SPEED_TIME, 10L);
    set(CURLOPT_WRITEFUNCTION, &HttpStore::receive);
    set(CURLOPT_WRITEDATA, this);
  }

  std::optional<std::string> get(const std::string& key, const Moved& moved) override {
    set(CURLOPT_HTTPGET, 1L);
    const long status = perform("GET", key, moved);
    if (status != 200 && status != 404) fail("the server answers GET with status {}", status);
    return status == 200 ? std::optional(std::move(body_)) : std::nullopt;
  }

  /// Each key has a connection of its own.
  std::vector<std::optional<std::string>> get_all(const Strings& keys, const Moved& moved) override {
    while (others_.size() + 1 < keys.size()) others_.push_back(std::make_unique<HttpStore>(settings_));
    std::mutex mutex;
    const Moved moved_alone = [&] {
      const std::lock_guard lock(mutex);
      moved();
    };
    std::vector<std::future<std::optional<std::string>>> running;
    for (size_t i = 0; i < keys.size(); ++i)
      running.push_back(std::async(std::launch::async,
                                   [&, i] { return (i == 0 ? *this : *others_[i - 1]).get(keys[i], moved_alone); }));
    std::vector<std::optional<std::string>> found;
    for (auto& one : running) found.push_back(one.get());
    return found;
  }

  void put(const std::string& key, const std::string& bytes) override {
    set(CURLOPT_POSTFIELDS, bytes.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(bytes.size()));
    if (const long status = perform("PUT", key, [] {}); status / 100 != 2)
      fail("the server answers PUT with status {}", status);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    CLKILN_CURL(curl_easy_setopt)(curl_.get(), option, value);
  }

  /// What does not start as an entry is no progress, and is not read beyond the size of an error page.
  static size_t receive(char* bytes, size_t /*one*/, size_t size, void* data) {
    auto& self = *static_cast<HttpStore*>(data);
    const std::string& body = self.body_.append(bytes, size);
    const bool plausible = std::string_view("KILNSIGN").starts_with(body.substr(0, 8));
    if (plausible) (*self.moved_)();
    const uint64_t room = plausible && body.size() >= envelope_header_size
                              ? std::min(sealed_size(body), largest_remote_object)
                              : 64 << 10;
    return body.size() > room ? 0 : size;
  }

  long perform(const char* method, const std::string& key, const Moved& moved) {
    body_.clear();
    moved_ = &moved;
    set(CURLOPT_CUSTOMREQUEST, method);
    set(CURLOPT_URL, fmt::format("{}{}/{}", base_, key.substr(0, 2), key).c_str());
    const CURLcode code = CLKILN_CURL(curl_easy_perform)(curl_.get());
    if (code != CURLE_OK)
      fail("{}: {}", method,
           code == CURLE_WRITE_ERROR ? "the answer is too long, or no entry" : CLKILN_CURL(curl_easy_strerror)(code));
    long status = 0;
    CLKILN_CURL(curl_easy_getinfo)(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  const Settings settings_;
  std::vector<std::unique_ptr<HttpStore>> others_;
  std::string base_;
  const std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::string body_;
  const Moved* moved_ = nullptr;
};

}  // namespace

std::unique_ptr<RemoteStore> open_http_store(const Settings& settings) { return std::make_unique<HttpStore>(settings); }

}  // namespace clkiln
