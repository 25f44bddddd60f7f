// Messages over a socket between two of our processes.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

class OutOfPatience : public Error {
 public:
  using Error::Error;
};

struct Patience {
  /// How long the helper may be silent. What a request uses of it is taken off.
  Duration silence;
  /// How long it may take while it reports progress.
  Duration in_all;
};

/// The functions return false when the other side is gone, and throw OutOfPatience when `patience` runs out.
class Wire {
 public:
  explicit Wire(int socket, Patience* patience = nullptr) : socket_(socket), patience_(patience) {}

  bool send(std::string_view message);
  /// It passes over signs of progress.
  bool receive(std::string& message);

  bool send_progress();
  /// Whether the next thing to read is a sign of progress, which it takes. It does not wait.
  bool take_progress() const;

 private:
  bool send_size(uint64_t size);
  bool move(short direction, char* bytes, size_t size);
  void wait_until_ready(short direction);

  const int socket_;
  Patience* const patience_;
  const Stopwatch stopwatch_;
  bool heard_ = false;
};

}  // namespace clkiln
