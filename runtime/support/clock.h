// Times and durations. Both are stored as microseconds.
#pragma once

#include <chrono>
#include <ctime>

namespace clkiln {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

inline Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

inline Duration duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::floor<Duration>(std::chrono::nanoseconds(time.tv_nsec));
}

/// For a number that a user gave.
inline Duration duration_of_seconds(double count) {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(count));
}

class Stopwatch {
 public:
  Duration elapsed() const { return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start_); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace clkiln
