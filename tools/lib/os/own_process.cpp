#include "tools/lib/os/own_process.h"

#include <unistd.h>
#include <array>
#include <cstdlib>
#include "runtime/support/os/streams.h"

namespace clkiln {

void ignore_broken_pipes() { std::signal(SIGPIPE, SIG_IGN); }

void set_time_limit(std::chrono::seconds limit) { alarm(limit.count()); }

void set_last_words(std::string_view words) {
  static std::string_view last_words;
  if (last_words.empty()) std::atexit([] { write_standard_error(last_words); });
  last_words = words;
  static std::array<char, 1 << 16> room;  // for when the stack has overflowed
  const stack_t stack{room.data(), 0, room.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int /*signal*/) {
    write_standard_error(last_words);
    exit_at_once(1);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
}

void exit_at_once(int status) { _exit(status); }

}  // namespace clkiln
