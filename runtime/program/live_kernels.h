// The kernels of one program that are alive, by the state that each came from.
#pragma once

#include <algorithm>

#include "runtime/program/program_state.h"

namespace clkiln {

class LiveKernels {
 public:
  using State = std::shared_ptr<const ProgramState>;

  /// The application's handle is that of a link which cannot take further steps, so another program will.
  void hide_those_of_the_handle() { handle_is_twin_ = true; }

  void add(const State& from) {
    const auto group = std::ranges::find(groups_, from, &Group::state);
    if (group == groups_.end())
      groups_.push_back({from, 1});
    else
      ++group->count;
  }
  void remove(const State& from) {
    const auto group = std::ranges::find(groups_, from, &Group::state);
    if (--group->count == 0) groups_.erase(group);
  }

  bool any() const { return !groups_.empty(); }
  bool any_of_the_handle() const {
    return std::ranges::any_of(groups_, [](const Group& group) { return !group.state->has_twin(); });
  }
  size_t count_of_twins() const {
    size_t count = 0;
    for (const Group& group : groups_) count += group.state->has_twin() ? group.count : 0;
    return count;
  }
  /// The latest state with kernels that the real program knows nothing of: those of a twin, or of such a link.
  State hidden_from_real_program() const {
    const auto is_hidden = [this](const Group& group) { return handle_is_twin_ || group.state->has_twin(); };
    const auto latest = std::find_if(groups_.rbegin(), groups_.rend(), is_hidden);
    return latest != groups_.rend() ? latest->state : nullptr;
  }

 private:
  struct Group {
    State state;
    size_t count;
  };
  std::vector<Group> groups_;
  bool handle_is_twin_ = false;
};

}  // namespace clkiln
