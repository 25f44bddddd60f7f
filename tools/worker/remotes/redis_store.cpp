// A remote on Redis or Valkey. hiredis writes the commands and reads the answers. libcurl makes the connection, since
// Debian 12's hiredis has no TLS.
#include <hiredis/hiredis.h>

#include <algorithm>
#include <map>

#include "runtime/support/os/system.h"
#include "tools/worker/remotes/curl.h"
#include "tools/worker/remotes/remote_store.h"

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

std::string redis_command(const Strings& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* bytes = nullptr;
  const auto size = redisFormatCommandArgv(&bytes, static_cast<int>(words.size()), starts.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owned(bytes, redisFreeCommand);
  return {bytes, static_cast<size_t>(size)};
}

/// An unknown answer is not passed on, since it may repeat the password.
std::string trouble_with_login(const std::string& error) {
  if (matches_any({"WRONGPASS*", "ERR invalid *password*"}, error)) return "it refuses the password";
  if (matches_any({"ERR *no password is set*", "ERR *without any password configured*"}, error))
    return "it has no password, but the remote's address has one";
  if (matches_any({"OOM *", "READONLY *", "MISCONF *", "NOREPLICAS *", "DENIED *"}, error)) return error;
  return "it answers the login with an error, which redis-cli would show";
}

/// Another node of a cluster has the key.
class KeyIsElsewhere : public Error {
 public:
  /// `server` is HOST:PORT.
  explicit KeyIsElsewhere(std::string server)
      : Error("the cluster keeps sending us on, lastly to " + server), server(std::move(server)) {}
  const std::string server;
};

/// Empty unless that is the trouble of `reply`.
std::string other_node_in(const Fetched& reply) {
  try {
    if (reply.trouble) std::rethrow_exception(reply.trouble);
    return {};
  } catch (const KeyIsElsewhere& moved) {
    return moved.server;
  } catch (const Error&) {
    return {};
  }
}

using Replies = std::vector<Fetched>;

/// Throws the first trouble among `replies`, and otherwise gives the last.
std::optional<std::string> last_of(Replies replies) {
  for (const Fetched& reply : replies) {
    if (reply.trouble) std::rethrow_exception(reply.trouble);
  }
  return replies.empty() ? std::nullopt : std::move(replies.back().bytes);
}

class RedisStore : public RemoteStore {
 public:
  /// redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
  explicit RedisStore(const RemoteSettings& settings)
      : settings_(settings), secure_(matches_any({"rediss:*", "valkeys:*"}, settings.url)) {
    const Url url = parse_url(with_login_escaped(settings.url));
    for (const std::string& word : {url.user, url.password}) {
      if (!word.empty()) login_.push_back(word);
    }
    if (!login_.empty()) login_.insert(login_.begin(), "AUTH");
    database_ = url.path.substr(std::min<size_t>(1, url.path.size()));
    server_ = fmt::format("{}:{}", url.host, url.port.empty() ? "6379" : url.port);
  }

  std::optional<std::string> get(const std::string& key, const Moved& moved) override {
    return last_of(get_all({key}, moved));
  }

  Replies get_all(const Strings& keys, const Moved& moved) override {
    std::vector<Strings> commands;
    for (const std::string& key : keys) commands.push_back({"GET", "clkiln:" + key});
    return request_of_cluster(commands, moved);
  }

  void put(const std::string& key, const std::string& bytes) override {
    if (bytes.size() > 512 << 20) throw Refusal("it is over Redis's limit of 512 MiB");
    Strings words{"SET", "clkiln:" + key, bytes};
    if (settings_.expiry >= 1s) words.insert(words.end(), {"EX", std::to_string(settings_.expiry / 1s)});
    last_of(request_of_cluster({words}, [] {}));
  }

 private:
  /// A cluster's node answers for its own keys, and names the nodes that have the others.
  Replies request_of_cluster(const std::vector<Strings>& commands, const Moved& moved) {
    Replies replies = request(commands, moved);
    std::map<std::string, std::vector<size_t>> by_node;
    for (size_t i = 0; i < replies.size(); ++i) by_node[other_node_in(replies[i])].push_back(i);
    by_node.erase("");
    for (const auto& [server, indices] : by_node) {
      std::unique_ptr<RedisStore>& node = other_nodes_[server];
      if (!node) node = std::make_unique<RedisStore>(settings_);
      node->server_ = server;
      std::vector<Strings> theirs;
      for (const size_t index : indices) theirs.push_back(commands[index]);
      Replies answers = node->request(theirs, moved);
      for (size_t i = 0; i < indices.size(); ++i) replies[indices[i]] = std::move(answers[i]);
    }
    return replies;
  }

  /// All are sent before any answer is read.
  Replies request(const std::vector<Strings>& commands, const Moved& moved) {
    // A server may close a connection that has been idle.
    if (!is_usable_ || last_used_.elapsed() > 1s) connect();
    std::string bytes;
    for (const Strings& words : commands) bytes += redis_command(words);
    is_usable_ = false;
    const CURLcode sent = curl_->send(bytes);
    Replies replies;
    // A server that has hung up may have said why. After any trouble, the further answers cannot be relied on.
    bool has_failed = false;
    for (const Strings& words : commands) {
      replies.push_back(has_failed ? replies.back() : fetched_by([&] { return receive(words[0], moved); }));
      has_failed = replies.back().trouble && other_node_in(replies.back()).empty();
    }
    if (has_failed) return replies;
    check(sent);
    is_usable_ = true;
    last_used_ = Stopwatch();
    return replies;
  }

  void connect() {
    reader_.reset(redisReaderCreate());
    if (!reader_) throw std::bad_alloc();
    curl_ = std::make_unique<Curl>(variable("SSL_CERT_FILE"));
    curl_->show_certificate(settings_);
    check(curl_->connect(server_, secure_));
    std::vector<Strings> greeting;
    if (!login_.empty()) greeting.push_back(login_);
    if (!database_.empty() && database_ != "0") greeting.push_back({"SELECT", database_});
    is_usable_ = true;
    last_used_ = Stopwatch();
    last_of(request(greeting, [] {}));
  }

  /// A node without a host is on this one, and IPv6 comes without brackets.
  std::string address_of_node(const std::string& named) const {
    const size_t colon = std::min(named.rfind(':'), named.size());
    const std::string host = colon == 0 ? server_.substr(0, server_.rfind(':')) : named.substr(0, colon);
    const bool needs_brackets = contains(host, ":") && !host.starts_with('[');
    return (needs_brackets ? "[" + host + "]" : host) + named.substr(colon);
  }

  void check(CURLcode code) const {
    if (code != CURLE_OK) fail("{}: {}", server_, curl_error_text(code));
  }

  std::optional<std::string> receive(const std::string& command, const Moved& moved) {
    void* answer = nullptr;
    const Stopwatch all;
    while (true) {
      if (redisReaderGetReply(reader_.get(), &answer) != REDIS_OK)
        fail("{}: it does not answer as Redis does", server_);
      if (answer != nullptr) break;
      const std::optional<std::string> block = curl_->receive();
      if (!block) check(CURLE_OPERATION_TIMEDOUT);
      if (block->empty())
        throw Stumble(fmt::format("{}: it has hung up{}", server_,
                                  secure_ ? "; a server that asks for a certificate takes remote_certificate"
                                          : "; a server with TLS takes rediss://"));
      redisReaderFeed(reader_.get(), block->data(), block->size());
      if (reader_->len > largest_remote_object || all.elapsed() > 20s) fail("{}: its answer has no end", server_);
      moved();
    }
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(answer), freeReplyObject);
    if (reply->type != REDIS_REPLY_ERROR)
      return reply->type == REDIS_REPLY_STRING ? std::optional(std::string(reply->str, reply->len)) : std::nullopt;
    throw_for(command, std::string(reply->str).substr(0, 200));
  }

  [[noreturn]] void throw_for(const std::string& command, const std::string& error) const {
    // A server that turns a client away does so in its answer to any first command, AUTH too.
    if (matches_any({"LOADING *", "BUSY *", "TRYAGAIN *", "ASK *", "MASTERDOWN *", "CLUSTERDOWN *",
                     "ERR max number of clients*"},
                    error))
      throw Stumble(fmt::format("{}: {}", server_, error));
    if (command == "AUTH") fail("{}: {}", server_, trouble_with_login(error));
    if (const Strings words = split(error, " "); words.size() == 3 && words[0] == "MOVED")
      throw KeyIsElsewhere(address_of_node(words[2]));
    if (contains(error, "invalid bulk length")) throw Refusal(server_ + ": it is over the server's proto-max-bulk-len");
    fail("{}: {}", server_, error);
  }

  const RemoteSettings settings_;
  const bool secure_;
  /// HOST:PORT
  std::string server_;
  Strings login_;
  std::string database_;
  std::unique_ptr<Curl> curl_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_{nullptr, redisReaderFree};
  std::map<std::string, std::unique_ptr<RedisStore>> other_nodes_;
  Stopwatch last_used_;
  bool is_usable_ = false;
};

}  // namespace

std::unique_ptr<RemoteStore> open_redis_store(const RemoteSettings& settings) {
  return std::make_unique<RedisStore>(settings);
}

}  // namespace clkiln
