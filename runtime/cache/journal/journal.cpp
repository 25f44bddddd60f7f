#include "runtime/cache/journal/journal.h"

#include <array>

#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"

namespace clkiln {

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"hit", "miss", "bypass", "worker"};
  return names[static_cast<size_t>(outcome) % names.size()];
}

bool append_event(const CacheFolder& cache, const Event& event) {
  return cache.append(Part::journal, host_name() + ".open", seal(event)) > journal_segment_size;
}

}  // namespace clkiln
