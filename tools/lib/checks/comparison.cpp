#include "tools/lib/checks/comparison.h"

#include <algorithm>
#include <set>

#include "runtime/jobs/side_builds.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "runtime/support/written_paths.h"
#include "tools/lib/checks/driver_notes.h"
#include "tools/lib/checks/known_differences.h"
#include "tools/lib/checks/player.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/os/own_process.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

constexpr std::chrono::seconds longest_command = 60s;
/// Ends what one command saw, in a report.
constexpr char end_of_command = '\0';

/// One case's share of one process.
struct Act {
  Script commands;
  /// For each command that ended.
  Strings seen;
  /// How the process ended, if that was before the last command.
  std::string ending;
  const std::string& name() const { return commands[0][1]; }
};
struct Process {
  Strings variables;
  std::vector<Act> acts;
};

void check_is_the_drivers(const std::string& assignment, const Subject& subject) {
  Strings variables = subject.variables;
  variables.push_back(assignment);
  if (std::ranges::count(code_variables(subject.device.driver->row->environment, variables), assignment) == 0)
    fail("{} is not a variable of this driver's", assignment);
}

void add_trial_layer(Strings& variables) {
  const std::string place = value_in(variables, "TRIAL_LAYER");
  if (place.empty()) return;
  Strings layers = split(value_in(variables, "OPENCL_LAYERS"), ":");
  layers.insert(place == "below" ? layers.begin() : layers.end(), own_prefix() + "/libexec/clkiln-trial-layer.so");
  assign(variables, "OPENCL_LAYERS", join(layers, ":"));
}

void check_script(const Script& script, const Subject& subject) {
  if (script.size() < 2 || script[0][0] != "process" || script[1][0] != "case")
    fail("it must start with the commands process and case");
  for (const Strings& command : script) {
    if (command[0] == "case" && (command.size() != 2 || safe_file_name(command[1]) != command[1]))
      fail("a case needs one name, of letters and digits");
    for (size_t i = 1; command[0] == "process" && i < command.size(); ++i) {
      if (matches_any({"TRIAL_LAYER=above", "TRIAL_LAYER=below", "TRIAL_LAYER_*", "CLKILN_MODE=readonly"},
                      command[i]) ||
          command[i] == subject.device.driver->row->environment.own_cache_off)
        continue;
      check_is_the_drivers(command[i], subject);
    }
    if (command[0] == "setenv" && command.size() > 2) check_is_the_drivers(command[1] + "=" + command[2], subject);
    if (!matches_any({"process", "case"}, command[0])) Player::check(command);
  }
}

std::vector<Process> processes_of(const Script& script) {
  std::vector<Process> processes;
  for (const Script& part : parts_of(script, "process")) {
    processes.push_back({{part[0].begin() + 1, part[0].end()}});
    for (Script& commands : parts_of(part, "case")) processes.back().acts.push_back({std::move(commands)});
  }
  return processes;
}

/// When a case ends the process, another goes on with the next case.
void play_process(Process& process, const Subject& subject, const Strings& variables, const std::string& root) {
  for (auto act = process.acts.begin(); act != process.acts.end();) {
    Script rest;
    for (auto later = act; later != process.acts.end(); ++later)
      rest.insert(rest.end(), later->commands.begin(), later->commands.end());
    replace_file(root + "/script", script_text(rest));
    const WorkerRun run =
        run_worker({"play", std::to_string(subject.index), root + "/script", root + "/work"}, variables, root);
    const std::string last_words = run.errors.substr(run.errors.rfind('\n') + 1);
    // Such a message is the player's own, about the script.
    if (run.report.empty() || (run.status == 1 && last_words.starts_with("clkiln: ")))
      fail("the player ended with status {}: {}", run.status, run.errors);
    for (size_t at = 0, end = 0; (end = run.report.find(end_of_command, at)) != std::string::npos; at = end + 1) {
      act->seen.push_back(run.report.substr(at, end - at));
      if (act->seen.size() == act->commands.size()) ++act;
    }
    if (act != process.acts.end())
      (act++)->ending = fmt::format("the end of the process, with status {}: {}", run.status, last_words);
  }
}

/// Whether `act` makes the calls of `first` on the same files, so that the bare driver would only repeat itself.
bool repeats(const Act& first, const Act& act) {
  const auto count = [&](const Act& one, Names commands) {
    return std::ranges::count_if(one.commands, [&](const Strings& words) { return matches_any(commands, words[0]); });
  };
  const auto opening = std::ranges::mismatch(first.commands, act.commands);
  const bool writes_first = opening.in1 != first.commands.end() && (*opening.in1)[0] == "write" &&
                            std::none_of(first.commands.begin(), opening.in1, [](const Strings& words) {
                              return !matches_any({"case", "any-order"}, words[0]);
                            });
  return first.ending.empty() && count(act, {"write", "remove", "setenv"}) == 0 && count(act, {"save"}) < 2 &&
         std::equal(opening.in1 + (writes_first ? 1 : 0), first.commands.end(), opening.in2, act.commands.end());
}

/// Plays the acts of `process` that do not repeat one of `first`, and copies the others.
template <typename Play>
void play_what_is_new(const Process& first, Process& process, const Play& play) {
  Process rest{process.variables};
  std::vector<Act*> places;
  for (Act& act : process.acts) {
    const auto earlier = std::ranges::find(first.acts, act.name(), &Act::name);
    if (process.variables != first.variables || earlier == first.acts.end() || !repeats(*earlier, act)) {
      rest.acts.push_back(act);
      places.push_back(&act);
    } else {
      act.seen.assign(earlier->seen.end() - act.commands.size(), earlier->seen.end());  // the opening sees nothing
    }
  }
  play(rest);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(rest.acts[i]);
}

std::string first_difference(const Act& bare, const Act& layered) {
  for (size_t i = 0; i < bare.seen.size(); ++i) {
    const Strings theirs = split(bare.seen[i], "\n");
    const Strings ours = split(i < layered.seen.size() ? layered.seen[i] : layered.ending, "\n");
    const auto [their_line, our_line] = std::ranges::mismatch(theirs, ours, differ_only_as_known);
    if (their_line == theirs.end() && our_line == ours.end()) continue;
    return fmt::format("{}  bare driver:     {}\n  under the layer: {}", script_text({bare.commands[i]}),
                       their_line == theirs.end() ? "nothing more" : *their_line,
                       our_line == ours.end() ? "nothing more" : *our_line);
  }
  return {};
}

struct PlayedAct {
  const Act* act = nullptr;
  /// Among the processes that have the case, from 1.
  size_t process = 0;
};

std::vector<PlayedAct> acts_of(const std::string& name, const std::vector<Process>& processes) {
  std::vector<PlayedAct> acts;
  for (const Process& process : processes) {
    const size_t number = acts.empty() ? 1 : acts.back().process + 1;
    for (const Act& act : process.acts) {
      if (act.name() == name) acts.push_back({&act, number});
    }
  }
  return acts;
}

/// An act has no difference if it agrees with a `second` bare run, or if it ends well and the two bare runs disagree.
bool is_excused(const Act& bare, const Act& layered, const Act& second) {
  if (!second.ending.empty()) return false;
  return first_difference(second, layered).empty() ||
         (layered.ending.empty() && !first_difference(bare, second).empty());
}

/// The first in the case `name`, if there is any. `again` is a second bare run.
std::string difference_in(const std::string& name, const std::vector<Process>& bare,
                          const std::vector<Process>& layered, const std::vector<Process>& again = {}) {
  const std::vector<PlayedAct> theirs = acts_of(name, bare);
  const std::vector<PlayedAct> ours = acts_of(name, layered);
  const std::vector<PlayedAct> second = acts_of(name, again);
  for (size_t i = 0; i < theirs.size(); ++i) {
    const std::string difference = first_difference(*theirs[i].act, *ours[i].act);
    if (difference.empty() || (!second.empty() && is_excused(*theirs[i].act, *ours[i].act, *second[i].act))) continue;
    return fmt::format("in process {}: {}", theirs[i].process, difference);
  }
  return {};
}

Script with_cases(const Script& script, const std::set<std::string>& names) {
  Script kept;
  bool wanted = false;
  for (const Strings& command : script) {
    if (command[0] == "case") wanted = names.contains(command[1]);
    if (command[0] == "process" && !kept.empty() && kept.back()[0] == "process") kept.pop_back();
    if (wanted || command[0] == "process") kept.push_back(command);
  }
  return kept;
}

/// Takes ever smaller runs of elements out of `list`, wherever `still_fails` allows.
template <typename List, typename Test>
void reduce(List& list, const Test& still_fails) {
  for (size_t run = std::max<size_t>(list.size() / 4, 1); run > 0; run /= 2) {
    for (size_t end = list.size(); end > 0; end -= std::min(end, run)) {
      List shorter = list;
      shorter.erase(shorter.begin() + (end - std::min(end, run)), shorter.begin() + end);
      if (still_fails(shorter)) list = std::move(shorter);
    }
  }
}

}  // namespace

Tester::Tester(Subject subject, Strings layer_variables)
    : subject_(std::move(subject)), layer_variables_(std::move(layer_variables)) {}

Comparison Tester::compare(const Script& script) const {
  const DriverRow& row = *subject_.device.driver->row;
  check_script(script, subject_);
  const TemporaryFolder folder;
  const std::string& root = folder.path();
  const auto play = [&](Process& process, const Strings& more) {
    Strings variables = isolated_variables(subject_, root + "/driver");
    // Such a cache can serve old code and loses logs, which is nothing to measure against.
    if (row.headers.stale_own_cache) assign_all(variables, {std::string(row.environment.own_cache_off)});
    if (row.back_end != nullptr && stands_in_for_gpu(variables)) assign_all(variables, {std::string(second_stand_in)});
    assign_all(variables, more);
    assign_all(variables, process.variables);
    add_trial_layer(variables);
    play_process(process, subject_, variables, root);
    return variables;
  };

  std::vector<Process> bare = processes_of(script);
  for (size_t p = 0; p < bare.size(); ++p) {
    const auto play_bare = [&](Process& process) { play(process, {}); };
    p > 0 ? play_what_is_new(bare[p - 1], bare[p], play_bare) : play_bare(bare[p]);
  }

  // What ends the bare driver's process is not played again, so the two runs go on from the same files.
  Comparison result;
  std::vector<Process> layered = processes_of(script);
  std::set<std::string> cut_short;
  for (size_t p = 0; p < bare.size(); ++p) {
    for (size_t a = 0; a < bare[p].acts.size(); ++a) {
      layered[p].acts[a].commands.resize(std::max<size_t>(bare[p].acts[a].seen.size(), 1));
      if (!bare[p].acts[a].ending.empty()) cut_short.insert(bare[p].acts[a].name());
    }
  }
  const CacheFolder cache(root + "/cache");
  Strings variables = layer_variables_;
  variables.insert(variables.end(), {"CLKILN_CACHE_DIR=" + as_written_path(cache.root()), "CLKILN_MODE=on",
                                     "CLKILN_REMOTE=off", "CLKILN_UNKNOWN_DRIVERS=on"});
  remove_tree(root + "/work");
  for (Process& process : layered) {
    if (process.acts.empty()) continue;
    remove_tree(root + "/driver");  // as on another machine
    pretend_recent_first_build(cache);
    wait_for(start_child({{own_prefix() + "/bin/clkiln", "flush"}, play(process, variables)}));
  }

  std::set<std::string> names;
  for (const Process& process : bare) {
    for (const Act& act : process.acts) names.insert(act.name());
  }
  for (const std::string& name : names) {
    const std::string difference = difference_in(name, bare, layered);
    if (difference.empty()) continue;
    // The bare driver has races, and its own cache can carry a wrong result from one case into another.
    std::vector<Process> alone = processes_of(with_cases(script, {name}));
    const bool retry = names.size() > 1 && result.differences.size() < 10;
    remove_tree(root + "/work");
    for (size_t p = 0; retry && p < alone.size(); ++p) {
      remove_tree(root + "/driver");
      play(alone[p], {});
    }
    if (retry && difference_in(name, bare, layered, alone).empty())
      ++result.unsteady;
    else
      result.differences.push_back({name, difference});
  }
  result.cases = names.size();
  result.cut_short = cut_short.size();
  result.counters = read_counters(cache);
  for (const Event& event : read_journal(cache).recent) {
    if (event.errors > 0) result.errors.push_back(event.reason);
  }
  return result;
}

Script Tester::shrink(const Script& script, const std::string& name, Duration patience) const {
  const Stopwatch stopwatch;
  const auto differs = [&](const Script& part) {
    return part.size() > 1 && part[0][0] == "process" && part[1][0] == "case" &&
           std::ranges::count(compare(part).differences, name, &Difference::name) > 0;
  };
  const auto in_time = [&] { return stopwatch.elapsed() < patience; };
  Script shortest = with_cases(script, {name});
  if (!differs(shortest)) {  // it takes an entry that another case left
    if (!differs(script)) return {};
    Strings names;
    for (const Script& part : parts_of(script, "case")) {
      if (std::ranges::count(names, part[0][1]) == 0) names.push_back(part[0][1]);
    }
    reduce(names, [&](const Strings& some) {
      return in_time() && differs(with_cases(script, {some.begin(), some.end()}));
    });
    shortest = with_cases(script, {names.begin(), names.end()});
  }
  reduce(shortest, [&](const Script& part) { return in_time() && differs(part); });
  return shortest;
}

void play_cases(size_t device, const Script& script, const std::string& folder, const std::string& report) {
  const Dispatch& cl = open_loader_with_layers();
  Player player(cl, subject_devices(cl, device));
  std::string here;
  for (Strings command : script) {
    set_time_limit(longest_command);
    if (command[0] == "case") {
      here = folder + "/case" + command[1];
      make_folders(here);
      enter_folder(here);
      command = {"context", "1"};
    }
    for (std::string& word : command) word = replace_all(word, "@/", here + "/");
    append_to_file(report, player.play(command) + end_of_command);
  }
}

}  // namespace clkiln
