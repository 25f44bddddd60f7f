#include "tools/lib/os/interruption.h"

#include <atomic>
#include <csignal>

namespace clkiln {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void catch_interruption() {
  struct sigaction action {};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

void stop_if_interrupted() {
  if (caught_signal != 0) throw Interruption{128 + caught_signal};
}

}  // namespace clkiln
