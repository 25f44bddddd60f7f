#include "runtime/drivers/pocl/late_code/launch_queue.h"

#include <algorithm>

#include "runtime/cache/store/claim.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"

namespace clkiln::pocl {

DriverFiles compile_onto_shelf(const LeanProgram& program, const Strings& launches, PieceShelf& shelf) {
  if (launches.empty()) return {};
  const Stopwatch compiling;
  DriverFiles files = compile_launches(program, launches);
  const Duration time_for_each = compiling.elapsed() / launches.size();
  for (const DriverFile& file : files) {
    if (!shelf.note_use(file.name)) shelf.add(file.name, file.bytes, time_for_each);
  }
  return files;
}

unsigned workers_beside_thread(size_t most) {
  const Resources resources = available_resources();
  return std::min<size_t>({guesses_that_fit(resources), resources.usable_cores() - 1, most});
}

std::vector<Strings> groups_of(const Strings& launches, unsigned processes) {
  if (processes < 2) return {launches};
  std::vector<Strings> groups;
  for (auto next = launches.begin(); next != launches.end();) {
    const auto end = next + std::max<ptrdiff_t>(1, (launches.end() - next) / (3 * ptrdiff_t{processes}));
    groups.emplace_back(next, end);
    next = end;
  }
  return groups;
}

CacheKey LaunchQueue::name_of_claim(const Strings& group) const { return digest(key + join(group, " ")); }

DriverFiles LaunchQueue::compile_if_missing(Strings group) const {
  std::erase_if(group, [&](const std::string& launch) { return shelf.find(piece_for(launch)).has_value(); });
  return compile_onto_shelf(program, group, shelf);
}

std::optional<DriverFiles> LaunchQueue::try_group(const Strings& group) const {
  const Claim claim(cache, name_of_claim(group), 0s);
  if (claim.waited()) return std::nullopt;
  return compile_if_missing(group);
}

DriverFiles LaunchQueue::finish_group(const Strings& group, Duration patience) const {
  const Claim claim(cache, name_of_claim(group), patience);
  return compile_if_missing(group);
}

}  // namespace clkiln::pocl
