#include "runtime/support/os/fork_safety.h"

#include <pthread.h>

namespace clkiln {
namespace {

/// Each thread that holds a Mutex or waits for one is a reader of this, and a fork is the writer.
pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
thread_local unsigned mutexes_of_this_thread = 0;

void leave_gate() {
  --mutexes_of_this_thread;
  if (mutexes_of_this_thread == 0) pthread_rwlock_unlock(&fork_gate);
}

}  // namespace

void Mutex::lock() {
  if (mutexes_of_this_thread == 0) pthread_rwlock_rdlock(&fork_gate);
  ++mutexes_of_this_thread;
  mutex_.lock();
}

bool Mutex::try_lock() {
  if (mutexes_of_this_thread == 0 && pthread_rwlock_tryrdlock(&fork_gate) != 0) return false;
  ++mutexes_of_this_thread;
  if (mutex_.try_lock()) return true;
  leave_gate();
  return false;
}

void Mutex::unlock() {
  mutex_.unlock();
  leave_gate();
}

void make_forks_wait_for_mutexes() {
  const auto close_gate = [] { pthread_rwlock_wrlock(&fork_gate); };
  const auto open_gate = [] { pthread_rwlock_unlock(&fork_gate); };
  // The child's thread has another number, and so could not open it.
  const auto renew_gate = [] { fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; };
  [[maybe_unused]] static const int registered = pthread_atfork(close_gate, open_gate, renew_gate);
}

}  // namespace clkiln
