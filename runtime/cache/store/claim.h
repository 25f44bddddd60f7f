// Single flight: of many processes that miss on one key, one compiles and the rest wait for its entry.
// A claim is a file that is made exclusively, which works where locks do not, and that grows while its holder works.
#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "runtime/cache/folder.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

class Claim {
 public:
  /// Where the holder's compile runs. It counts as working only while that uses the processor.
  enum class Compiler {
    this_thread,
    this_process,
    elsewhere,
    /// It waits for a probe, and at first counts as having a core.
    none
  };

  /// Takes the claim, or waits until its holder has finished. A holder loses it once it has died or stopped working,
  /// and in any case after `timeout`. A holder of lower priority also loses it as soon as it is short of a core.
  Claim(const CacheFolder& cache, const CacheKey& key, Duration timeout);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// Whether another process held it first.
  bool waited() const { return waited_; }
  /// Otherwise this process has only waited.
  bool is_held() const { return static_cast<bool>(file_); }
  void watch(Compiler compiler) { compiler_ = compiler; }

 private:
  void beat(const std::stop_token& stop, ProcessorClock thread_clock) const;

  const std::string path_;
  File file_;
  bool waited_ = false;
  std::atomic<Compiler> compiler_ = Compiler::this_thread;
  std::jthread heart_;
};

}  // namespace clkiln
