// A place where machines share entries. Nothing in it is trusted.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "runtime/support/envelope.h"
#include "runtime/support/settings.h"

namespace clkiln {

inline constexpr uint64_t largest_remote_object = max_unpacked_size + (1 << 20);

/// The server will never take this one object, though it may take others.
class Refusal : public Error {
 public:
  using Error::Error;
};

/// Only the user can mend this, and so has to hear of it.
class BadCredentials : public Error {
 public:
  using Error::Error;
};

/// The server has answered, but is too busy or not ready. Its documentation says to try again.
class Stumble : public Error {
 public:
  explicit Stumble(const std::string& text, Duration pause = {}) : Error(text), pause(pause) {}
  /// What the server asks for, if it does.
  const Duration pause;
};

/// Calls `attempt` again after each Stumble, with growing pauses, for as long as those fit into `patience`.
void with_retries(Duration patience, const std::function<void()>& attempt);

/// The server's answer about one of several keys.
struct Fetched {
  /// Nothing on a miss.
  std::optional<std::string> bytes;
  /// What `get` would have thrown.
  std::exception_ptr trouble;
};

/// Failures are Errors, whose text holds no secret.
class RemoteStore {
 public:
  using Moved = std::function<void()>;

  virtual ~RemoteStore() = default;
  /// Calls `moved` whenever bytes arrive.
  virtual std::optional<std::string> get(const std::string& key, const Moved& moved) = 0;
  /// The same for several keys, with as few waits for the server as it allows.
  virtual std::vector<Fetched> get_all(const Strings& keys, const Moved& moved);
  /// All or nothing.
  virtual void put(const std::string& key, const std::string& bytes) = 0;
  /// Whether the latest miss may just as well mean that we are not allowed to read.
  virtual bool was_forbidden() const { return false; }
};

/// Catches the Error of `get`.
Fetched fetched_by(const std::function<std::optional<std::string>()>& get);

std::unique_ptr<RemoteStore> open_remote_store(const RemoteSettings& settings);
std::unique_ptr<RemoteStore> open_redis_store(const RemoteSettings& settings);
std::unique_ptr<RemoteStore> open_http_store(const RemoteSettings& settings);

}  // namespace clkiln
