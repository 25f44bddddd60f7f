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

using Replies = std::vector<std::optional<std::string>>;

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
    return get_all({key}, moved).at(0);
  }

  Replies get_all(const Strings& keys, const Moved& moved) override {
    std::vector<Strings> commands;
    for (const std::string& key : keys) commands.push_back({"GET", "clkiln:" + key});
    return request(commands, moved);
  }

  void put(const std::string& key, const std::string& bytes) override {
    Strings words{"SET", "clkiln:" + key, bytes};
    if (expiry_ > 0) words.insert(words.end(), {"EX", std::to_string(expiry_)});
    request({words}, [] {});
  }

 private:
  /// All are sent before any answer is read.
  Replies request(const std::vector<Strings>& commands, const Moved& moved) {
    // A server may close a connection that has been idle.
    if (context_ && last_used_.elapsed() > 1s) context_.reset();
    if (!context_) connect();
    for (const Strings& words : commands) send(words);
    Replies replies;
    for (const Strings& words : commands) replies.push_back(receive(words[0], moved));
    last_used_ = Stopwatch();
    return replies;
  }

  void connect() {
    constexpr timeval patience{10, 0};
    context_.reset(redisConnectWithTimeout(host_.c_str(), port_, patience));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), patience) != REDIS_OK) give_up();
    std::vector<Strings> greeting;
    if (!login_.empty()) greeting.push_back(login_);
    if (!database_.empty()) greeting.push_back({"SELECT", database_});
    last_used_ = Stopwatch();
    request(greeting, [] {});
  }

  [[noreturn]] void give_up() const { fail("{}:{}: {}", host_, port_, context_->errstr); }

  void send(const Strings& words) {
    std::vector<const char*> texts;
    std::vector<size_t> sizes;
    for (const std::string& word : words) {
      texts.push_back(word.data());
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), texts.data(), sizes.data());
  }

  std::optional<std::string> receive(const std::string& command, const Moved& moved) {
    for (int done = 0; done == 0;) {
      if (redisBufferWrite(context_.get(), &done) != REDIS_OK) give_up();
    }
    void* answer = nullptr;
    for (const Stopwatch all; true; moved()) {
      if (redisGetReplyFromReader(context_.get(), &answer) != REDIS_OK) give_up();
      if (answer != nullptr) break;
      if (redisBufferRead(context_.get()) != REDIS_OK) give_up();
      if (context_->reader->len > largest_remote_object || all.elapsed() > 20s)
        fail("{}:{}: its answer has no end", host_, port_);
    }
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(answer), freeReplyObject);
    // A server that does not know AUTH repeats the arguments.
    if (reply->type == REDIS_REPLY_ERROR)
      fail("{}:{}: {}", host_, port_,
           command == "AUTH" ? "it refuses the password" : std::string(reply->str).substr(0, 200));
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
