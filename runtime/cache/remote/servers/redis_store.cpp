// A remote on Redis or Valkey.
#include <hiredis/hiredis.h>

#include <algorithm>

#include "runtime/cache/remote/servers/curl.h"
#include "runtime/cache/remote/servers/remote_store.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

/// Passwords are pasted as they are, and base64 has a slash among its digits.
std::string with_login_escaped(const std::string& url) {
  const size_t start = url.find("://") + 3;
  const size_t end = contains(url, "@") ? url.rfind('@') : start;
  std::string login = url.substr(start, end - start);
  for (const char c : std::string_view("@/?# ")) login = replace_all(login, {&c, 1}, fmt::format("%{:02X}", +c));
  return url.substr(0, start) + login + url.substr(end);
}

class RedisStore : public RemoteStore {
 public:
  /// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
  explicit RedisStore(const Settings& settings) : expiry_(settings.remote_expiry / 1s) {
    const Url url = parse_url(with_login_escaped(settings.remote));
    for (const std::string& word : {url.user, url.password}) {
      if (!word.empty()) login_.push_back(word);
    }
    if (!login_.empty()) login_.insert(login_.begin(), "AUTH");
    database_ = url.path.substr(std::min<size_t>(1, url.path.size()));
    if (!url.port.empty()) port_ = std::stoi(url.port);
    host_ = join(split(url.host, "[]"), "");
  }

  std::optional<std::string> get(const std::string& key, const Moved& moved) override {
    return request({"GET", "clkiln:" + key}, moved);
  }

  void put(const std::string& key, const std::string& bytes) override {
    Strings words{"SET", "clkiln:" + key, bytes};
    if (expiry_ > 0) words.insert(words.end(), {"EX", std::to_string(expiry_)});
    request(words);
  }

 private:
  std::optional<std::string> request(
      const Strings& words, const Moved& moved = [] {}) {
    // A server may close a connection that has been idle.
    if (context_ && last_used_.elapsed() > 1s) context_.reset();
    if (!context_) connect();
    auto reply = exchange(words, moved);
    last_used_ = Stopwatch();
    return reply;
  }

  void connect() {
    constexpr timeval patience{10, 0};
    context_.reset(redisConnectWithTimeout(host_.c_str(), port_, patience));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), patience) != REDIS_OK) give_up();
    if (!login_.empty()) exchange(login_, [] {});
    if (!database_.empty()) exchange({"SELECT", database_}, [] {});
  }

  [[noreturn]] void give_up() const { fail("{}:{}: {}", host_, port_, context_->errstr); }

  std::optional<std::string> exchange(const Strings& words, const Moved& moved) {
    std::vector<const char*> texts;
    std::vector<size_t> sizes;
    for (const std::string& word : words) {
      texts.push_back(word.data());
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), texts.data(), sizes.data());
    for (int done = 0; done == 0;) {
      if (redisBufferWrite(context_.get(), &done) != REDIS_OK) give_up();
    }
    void* answer = nullptr;
    for (const Stopwatch all; answer == nullptr; moved()) {
      if (redisBufferRead(context_.get()) != REDIS_OK || redisGetReplyFromReader(context_.get(), &answer) != REDIS_OK)
        give_up();
      if (context_->reader->len > largest_remote_object || all.elapsed() > 20s)
        fail("{}:{}: its answer has no end", host_, port_);
    }
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(answer), freeReplyObject);
    // A server that does not know AUTH repeats the arguments.
    if (reply->type == REDIS_REPLY_ERROR)
      fail("{}:{}: {}", host_, port_,
           words[0] == "AUTH" ? "it refuses the password" : std::string(reply->str).substr(0, 200));
    return reply->type == REDIS_REPLY_STRING ? std::optional(std::string(reply->str, reply->len)) : std::nullopt;
  }

  const int64_t expiry_;
  std::string host_;
  int port_ = 6379;
  Strings login_;
  std::string database_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, redisFree};
  Stopwatch last_used_;
};

}  // namespace

std::unique_ptr<RemoteStore> open_redis_store(const Settings& settings) {
  return std::make_unique<RedisStore>(settings);
}

}  // namespace clkiln
