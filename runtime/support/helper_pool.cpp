#include "runtime/support/helper_pool.h"

#include <algorithm>

namespace clkiln {

std::unique_ptr<Helper> HelperPool::take(const std::string& kind) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  while (lock) {
    const auto found = std::ranges::find(idle_, kind, &Idle::kind);
    if (found == idle_.end()) break;
    std::unique_ptr<Helper> helper = std::move(found->helper);
    idle_.erase(found);
    if (helper->is_ready()) return helper;
    helper->stop();
  }
  return nullptr;
}

void HelperPool::put_back(const std::string& kind, std::unique_ptr<Helper> helper) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) idle_.push_front({kind, std::move(helper)});
}

std::string HelperPool::ask(const std::string& kind, const std::function<Command()>& command, std::string_view request,
                            Patience& patience) {
  std::unique_ptr<Helper> helper = take(kind);
  if (!helper) helper = std::make_unique<Helper>(command(), Helper::Kinship::detached);
  std::string reply = helper->ask(request, patience);
  put_back(kind, std::move(helper));
  return reply;
}

void HelperPool::stop_if(const std::function<bool(const Idle&)>& is_unwanted) {
  const std::lock_guard lock(mutex_);
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto one = next++;
    if (!is_unwanted(*one)) continue;
    one->helper->stop();
    idle_.erase(one);
  }
}

void HelperPool::stop_those_idle_for(Duration time) {
  stop_if([&](const Idle& one) { return one.waiting.elapsed() > time; });
}

void HelperPool::keep_fewer_than(size_t count) {
  stop_if([&](const Idle& one) { return idle_.size() >= count && &one == &idle_.back(); });
}

}  // namespace clkiln
