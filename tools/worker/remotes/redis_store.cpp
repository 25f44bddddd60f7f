// A remote on Redis or Valkey.
#include <hiredis/hiredis.h>

#include <algorithm>
#include <charconv>

#include "runtime/support/system.h"
#include "tools/worker/remotes/remote_store.h"

namespace clkiln {
namespace {

std::string percent_decoded(std::string text) {
  for (size_t at = 0; (at = text.find('%', at)) != std::string::npos && at + 2 < text.size(); ++at) {
    unsigned char byte = 0;
    if (std::from_chars(&text[at + 1], &text[at + 3], byte, 16).ptr == &text[at + 3])
      text.replace(at, 3, 1, static_cast<char>(byte));
  }
  return text;
}

class RedisStore : public RemoteStore {
 public:
  /// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
  explicit RedisStore(const Settings& settings) : expiry_(settings.remote_expiry / seconds(1)) {
    std::string rest = settings.remote.substr(settings.remote.find("://") + 3);
    if (const size_t at = rest.rfind('@'); at != std::string::npos) {
      const size_t colon = rest.substr(0, at).find(':');
      login_ = {"AUTH", percent_decoded(rest.substr(colon + 1, at - colon - 1))};
      if (colon != std::string::npos && colon > 0)
        login_.insert(login_.begin() + 1, percent_decoded(rest.substr(0, colon)));
      rest.erase(0, at + 1);
    }
    if (const size_t slash = rest.find('/'); slash != std::string::npos) {
      database_ = rest.substr(slash + 1);
      rest.resize(slash);
    }
    const size_t colon = rest.ends_with(']') ? std::string::npos : rest.rfind(':');
    if (colon != std::string::npos) port_ = std::atoi(&rest[colon + 1]);
    host_ = join(split(rest.substr(0, colon), "[]"), "");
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
    if (context_ && last_used_.microseconds() > seconds(1)) context_.reset();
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
      if (context_->reader->len > largest_remote_object || all.microseconds() > seconds(20))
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
