// Single flight: of many processes that miss on one key, one compiles and the rest wait for its entry.
// A claim is a file that is made exclusively, which works where locks do not, and that grows while its holder works.
#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "runtime/cache/folder.h"

namespace clkiln {

class Claim {
 public:
  /// Takes the claim, or waits until its holder has finished. One that has died or stopped loses it.
  Claim(const CacheFolder& cache, const std::string& key);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  bool waited() const { return waited_; }
  /// Otherwise the holder counts as working only while its own process uses the processor.
  void work_is_elsewhere() { elsewhere_ = true; }

 private:
  bool take();
  void beat(const std::stop_token& stop) const;

  const std::string path_;
  File file_;
  bool waited_ = false;
  std::atomic<bool> elsewhere_ = false;
  std::jthread heart_;
};

}  // namespace clkiln
