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

/// Failures are Errors, whose text holds no secret.
class RemoteStore {
 public:
  using Moved = std::function<void()>;

  virtual ~RemoteStore() = default;
  /// Calls `moved` whenever bytes arrive.
  virtual std::optional<std::string> get(const std::string& key, const Moved& moved) = 0;
  /// The same for several keys, with as few waits for the server as it allows.
  virtual std::vector<std::optional<std::string>> get_all(const Strings& keys, const Moved& moved);
  /// All or nothing.
  virtual void put(const std::string& key, const std::string& bytes) = 0;
  /// Whether the latest miss may just as well mean that we are not allowed to read.
  virtual bool was_forbidden() const { return false; }
};

std::unique_ptr<RemoteStore> open_remote_store(const RemoteSettings& settings);
std::unique_ptr<RemoteStore> open_redis_store(const RemoteSettings& settings);
std::unique_ptr<RemoteStore> open_http_store(const RemoteSettings& settings);

}  // namespace clkiln
