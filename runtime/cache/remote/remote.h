// The application's side of a remote. The helper does the talking, and checks the signatures.
#pragma once

#include <atomic>

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/store/entry.h"
#include "runtime/support/helper.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct RemoteReply {
  /// Sealed, and signed by a trusted key. Empty on a miss.
  std::string entry;
  std::string trouble;
  /// The trouble is not with this entry alone, so asking again is of no use.
  bool lasting = false;
  CLKILN_FIELDS(entry, trouble, lasting)
};

class Remote {
 public:
  explicit Remote(const Settings& settings);
  /// Any trouble is added to `event`.
  std::optional<Entry> fetch(const std::string& key, Event& event);

 private:
  Helpers helpers_;
  std::atomic<Duration> patience_left_;
};

}  // namespace clkiln
