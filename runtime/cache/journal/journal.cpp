#include "runtime/cache/journal/journal.h"

#include <array>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"hit", "miss", "bypass", "worker", "reused"};
  return names[static_cast<size_t>(outcome) % names.size()];
}

constexpr size_t half_of_run_name = 32;

std::string name_of_enclosing_run() {
  const std::string name = variable(run_name_variable);
  return is_key(name) ? name.substr(0, half_of_run_name) : "";
}

std::string new_run_name() {
  const std::string enclosing = name_of_enclosing_run();
  return enclosing + digest(host_name() + temporary_name()).substr(enclosing.size());
}

bool are_of_one_run(std::string_view name, std::string_view other) {
  return !name.empty() && name.substr(0, half_of_run_name) == other.substr(0, half_of_run_name);
}

bool append_event(const CacheFolder& cache, const Event& event) {
  return cache.append(Part::journal, host_name() + ".open", seal(event)) > journal_segment_size;
}

}  // namespace clkiln
