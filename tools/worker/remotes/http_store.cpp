// A remote on any HTTP server that has GET and PUT, S3 among them.
#include <sodium.h>

#include <algorithm>
#include <array>
#include <future>

#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "tools/worker/remotes/aws_credentials.h"
#include "tools/worker/remotes/curl.h"
#include "tools/worker/remotes/remote_store.h"
#include "tools/worker/remotes/s3_site.h"

namespace clkiln {
namespace {

std::string sha256(std::string_view bytes) {
  std::array<char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return hex({hash.data(), hash.size()});
}

/// The word by which S3 names an error. The rest of its page can repeat our credentials.
std::string s3_error_in(const std::string& page) {
  return contains(page, "<Code>") ? safe_file_name(element_in(page, "Code")) : "";
}

class HttpStore : public RemoteStore {
 public:
  /// `aws` is null for a server other than S3.
  HttpStore(RemoteSettings settings, std::shared_ptr<const AwsProfile> aws)
      : settings_(std::move(settings)),
        aws_(std::move(aws)),
        address_(aws_ ? s3_address(settings_.url, *aws_) : settings_.url + (settings_.url.ends_with('/') ? "" : "/")),
        curl_(aws_ ? aws_->authorities() : variable("SSL_CERT_FILE")) {
    if (aws_ && !curl_is_recent()) fail("S3 needs libcurl 7.85, which the portable archive of clkiln brings along");
    if (!aws_) set_up_for_http();
    curl_.show_certificate(settings_);
    curl_.set(CURLOPT_USERAGENT, "clkiln/" CLKILN_VERSION);
    curl_.set(CURLOPT_LOW_SPEED_LIMIT, 100L);
    curl_.set(CURLOPT_LOW_SPEED_TIME, 10L);
    curl_.set(CURLOPT_WRITEFUNCTION, &HttpStore::receive);
    curl_.set(CURLOPT_WRITEDATA, this);
  }

  std::optional<std::string> get(const std::string& key, const Moved& moved) override {
    curl_.set(CURLOPT_POSTFIELDS, nullptr);  // or it would be signed
    curl_.set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{0});
    curl_.set(CURLOPT_HTTPGET, 1L);
    const long status = perform("GET", key, "", moved);
    if (status == 200) return std::move(body_);
    // S3 answers 403 for a missing object if we may not list the bucket.
    const std::string error = s3_error_in(body_);
    forbidden_ = status == 403 && (error.empty() || error == "AccessDenied");
    if (!forbidden_ && (status != 404 || error == "NoSuchBucket")) fail("{}", complaint("GET", status));
    return std::nullopt;
  }

  bool was_forbidden() const override { return forbidden_; }

  /// Each key has a connection of its own.
  std::vector<Fetched> get_all(const Strings& keys, const Moved& moved) override {
    while (others_.size() + 1 < keys.size()) others_.push_back(std::make_unique<HttpStore>(settings_, aws_));
    std::mutex mutex;
    const Moved moved_alone = [&] {
      const std::lock_guard lock(mutex);
      moved();
    };
    const auto get_one = [&](size_t i) {
      HttpStore& connection = i == 0 ? *this : *others_[i - 1];
      return fetched_by([&] { return connection.get(keys[i], moved_alone); });
    };
    std::vector<std::future<Fetched>> running;
    for (size_t i = 0; i < keys.size(); ++i) running.push_back(std::async(std::launch::async, get_one, i));
    std::vector<Fetched> found;
    for (auto& one : running) found.push_back(one.get());
    return found;
  }

  void put(const std::string& key, const std::string& bytes) override {
    curl_.set(CURLOPT_POSTFIELDS, bytes.data());
    curl_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(bytes.size()));
    const long status = perform("PUT", key, bytes, [] {});
    if (status / 100 == 2) return;
    // S3 also answers 400 for some wrong credentials.
    const std::string error = s3_error_in(body_);
    if (matches_any({"413", "415", "422"}, std::to_string(status)) ||
        (status == 400 && (error.empty() || error == "EntityTooLarge")))
      throw Refusal(complaint("PUT", status));
    fail("{}", complaint("PUT", status));
  }

 private:
  void set_up_for_http() const {
    const std::string& token = settings_.token;
    if (token != printable(token)) fail("remote_token holds a line end or another control character");
    if (!token.empty()) {
      curl_.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_.set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    if (!curl_is_recent()) return;
    // libcurl sends a token or password only to the first host, port and scheme.
    curl_.set(CURLOPT_FOLLOWLOCATION, 1L);
    curl_.set(CURLOPT_MAXREDIRS, 5L);
    curl_.set(CURLOPT_POSTREDIR, long{CURL_REDIR_POST_ALL});
    curl_.set(CURLOPT_REDIR_PROTOCOLS_STR, address_.starts_with("https") ? "https" : "http,https");
  }

  /// Returns the headers that go with the signature. S3's redirects are not followed, as they would take the token
  /// along.
  Strings sign_for_s3(std::string_view content) const {
    // The application gives up after the whole timeout, and would then not learn why.
    const AwsKeys keys = current_keys(*aws_, settings_.timeout * 3 / 4);
    if (keys.id.empty()) return {};
    curl_.set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", aws_->region()).c_str());
    curl_.set(CURLOPT_USERNAME, keys.id.c_str());
    curl_.set(CURLOPT_PASSWORD, keys.secret.c_str());
    Strings lines{"x-amz-content-sha256: " + sha256(content)};
    if (!keys.session_token.empty()) lines.push_back("x-amz-security-token: " + keys.session_token);
    return lines;
  }

  std::string complaint(const char* method, long status) const {
    const std::string error = s3_error_in(body_);
    curl_header* region = nullptr;
    const bool is_elsewhere =
        aws_ &&
        CLKILN_CURL(curl_easy_header)(curl_.get(), "x-amz-bucket-region", 0, CURLH_HEADER, -1, &region) == CURLHE_OK &&
        region->value != aws_->region();
    return fmt::format("the server answers {} with status {}{}{}", method, status, error.empty() ? "" : ", " + error,
                       is_elsewhere ? "; the bucket's region is " + safe_file_name(region->value) : "");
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

  long perform(const char* method, const std::string& key, std::string_view content, const Moved& moved) {
    // libcurl 7.88 would sign a header that is only taken out.
    Strings lines = aws_ ? sign_for_s3(content) : Strings{"Expect:"};
    lines.emplace_back("Content-Type: application/octet-stream");
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, CLKILN_CURL(curl_slist_free_all));
    for (const std::string& line : lines)
      headers.reset(CLKILN_CURL(curl_slist_append)(headers.release(), line.c_str()));
    body_.clear();
    moved_ = &moved;
    const std::string folder = settings_.layout == RemoteLayout::bazel ? "ac" : key.substr(0, 2);
    curl_.set(CURLOPT_HTTPHEADER, headers.get());
    curl_.set(CURLOPT_CUSTOMREQUEST, method);
    curl_.set(CURLOPT_URL, fmt::format("{}{}/{}", address_, folder, key).c_str());
    const CURLcode code = CLKILN_CURL(curl_easy_perform)(curl_.get());
    const auto status = curl_.info<long>(CURLINFO_RESPONSE_CODE);
    if (matches_any({"408", "429", "500", "502", "503", "504"}, std::to_string(status)) ||
        (status == 400 && s3_error_in(body_) == "RequestTimeout"))
      throw Stumble(complaint(method, status),
                    std::chrono::seconds(std::min<curl_off_t>(curl_.info<curl_off_t>(CURLINFO_RETRY_AFTER), 3600)));
    if (status >= 400 && matches_any({"ExpiredToken", "TokenRefreshRequired"}, s3_error_in(body_)))
      throw BadCredentials("AWS's session token has expired: " + complaint(method, status));
    // A server that refuses an upload may hang up in the middle of it.
    if (code == CURLE_OK || status >= 400) return status;
    const std::string text = fmt::format(
        "{}: {}", method, code == CURLE_WRITE_ERROR ? "the answer is too long, or no entry" : curl_error_text(code));
    const bool has_hung_up =
        code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR || code == CURLE_PARTIAL_FILE;
    if (has_hung_up) throw Stumble(text);
    throw Error(text);
  }

  const RemoteSettings settings_;
  const std::shared_ptr<const AwsProfile> aws_;
  const std::string address_;
  const Curl curl_;
  std::vector<std::unique_ptr<HttpStore>> others_;
  std::string body_;
  bool forbidden_ = false;
  const Moved* moved_ = nullptr;
};

}  // namespace

std::unique_ptr<RemoteStore> open_http_store(const RemoteSettings& settings) {
  return std::make_unique<HttpStore>(
      settings, settings.url.starts_with("s3:") ? std::make_shared<AwsProfile>(environment()) : nullptr);
}

}  // namespace clkiln
