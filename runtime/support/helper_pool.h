// Helpers that wait for further requests, since starting one can take a second. Any thread may use the pool.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "runtime/support/os/helper.h"

namespace clkiln {

/// The caller names the `kind` of each helper. Those of one kind can stand in for each other.
class HelperPool {
 public:
  /// Null if none of this kind is idle.
  std::unique_ptr<Helper> take(const std::string& kind);
  void put_back(const std::string& kind, std::unique_ptr<Helper> helper);
  /// Asks an idle helper, or else starts `command` as a detached one. Throws Error as Helper::ask does.
  std::string ask(const std::string& kind, const std::function<Command()>& command, std::string_view request,
                  Patience& patience);

  void stop_those_idle_for(Duration time);
  /// Stops the one that has been idle longest, if there are `count` or more.
  void keep_fewer_than(size_t count);

 private:
  struct Idle {
    std::string kind;
    std::unique_ptr<Helper> helper;
    Stopwatch waiting;
  };
  void stop_if(const std::function<bool(const Idle&)>& is_unwanted);

  /// A guest only ever tries it: after a fork, the thread that holds it may not exist.
  std::mutex mutex_;
  std::list<Idle> idle_;
};

}  // namespace clkiln
