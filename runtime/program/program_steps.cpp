// How a step leads from one state of a program to the next.
#include <algorithm>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/options.h"
#include "runtime/pipeline/twin.h"
#include "runtime/program/program_state.h"

namespace clkiln {
namespace {

/// The real program's log begins with how it caught up, perhaps on other headers, so only its last part is taken.
std::string log_after_compile(std::string earlier, const std::string& real, const RebuildRules& rules) {
  const size_t start = real.rfind(rules.start_of_compile_log);
  if (start == std::string::npos) return real;
  const size_t end = earlier.rfind(rules.end_of_build_log);
  const bool ends_in_build =
      end != std::string::npos && earlier.find(rules.start_of_compile_log, end) == std::string::npos;
  if (ends_in_build) earlier.resize(end + rules.end_of_build_log.size());
  return earlier + real.substr(start);
}

AnswerSet answers_after(const BuildResult& result, size_t index, const std::string& asked, const AnswerSet& earlier) {
  const Recipe& recipe = result.recipe;
  const DriverRow& row = *result.devices[index].driver->row;
  AnswerSet answers;
  if (!result.records.empty()) answers = result.records[index]->answers.build;
  // What a layer below has added to the options must show, so there each query takes ours out.
  const bool hides_own_option =
      !recipe.hidden_macro.empty() && (recipe.layers_below.empty() || !result.records.empty());
  if (result.kept_options) {
    if (const Answer* options = find_answer(earlier, CL_PROGRAM_BUILD_OPTIONS)) answers.push_back(*options);
  } else if (recipe.options != asked || hides_own_option || !recipe.internal_options.empty()) {
    set_answer(answers, CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(asked));
  }
  const std::string earlier_log = answer_to(earlier, CL_PROGRAM_BUILD_LOG).text();
  const std::string& log = result.logs[index];
  if (row.rebuilds.log_grows) {
    set_answer(answers, CL_PROGRAM_BUILD_LOG,
               Answer::of_text(earlier_log + (earlier_log.empty() || log.empty() ? "" : "\n") + log));
  } else if (!row.rebuilds.start_of_compile_log.empty() && recipe.step == Step::compile && !earlier_log.empty()) {
    set_answer(answers, CL_PROGRAM_BUILD_LOG, Answer::of_text(log_after_compile(earlier_log, log, row.rebuilds)));
  }
  return answers;
}

/// Adds what a program has `given` to the `answers` that stand in for it.
void add_missing(AnswerSet& answers, const AnswerSet& given) {
  for (const Answer& answer : given) {
    if (find_answer(answers, answer.name) != nullptr) continue;
    const bool shows_own_option =
        answer.name == CL_PROGRAM_BUILD_OPTIONS && contains(answer.bytes, hidden_macro_option);
    set_answer(answers, answer.name, shows_own_option ? Answer::of_text(without_hidden_macro(answer.text())) : answer);
  }
}

/// Not those about the step that made it.
AnswerSet answers_about_code(AnswerSet answers) {
  std::erase_if(answers, [](const Answer& answer) {
    return answer.name != CL_PROGRAM_BINARY_TYPE && answer.name != CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
  });
  return answers;
}

/// For a device that the step does not name.
void leave_out_of_step(const Dispatch& cl, DeviceCode& code, const EndedStep& step, const DriverRow& row,
                       const SharedProgram& holder) {
  if (row.rebuilds.drops_other_devices) {
    code = {.device = code.device, .holder = holder};
  } else if (row.rebuilds.one_state) {
    code = {.device = code.device,
            .holder = holder,
            .answers = answers_after(step.result, 0, step.asked_options, code.answers)};
  } else if (row.rebuilds.one_option_string) {
    AnswerSet of_step = answers_after(step.result, 0, step.asked_options, {});
    add_missing(of_step, build_answers(cl, holder.get(), step.result.devices[0].id));
    set_answer(code.answers, CL_PROGRAM_BUILD_OPTIONS, answer_to(of_step, CL_PROGRAM_BUILD_OPTIONS));
  }
}

}  // namespace

bool step_keeps(const DeviceCode& old, const Recipe& step, const RebuildRules& rules) {
  if (!old.recipe || step.step != Step::build) return false;
  if (old.recipe->step == Step::link) return true;  // there is no source to compile again
  return rules.skips_equal_rebuild && old.recipe->step == Step::build && old.recipe->options == step.options;
}

ProgramState ProgramState::caught_up(const ProgramHistory& history) const {
  ProgramState next = *this;
  if (history.relinked) next.real_ = history.relinked;
  next.earlier_executable_ = nullptr;
  bool any_stays = false;
  for (DeviceCode& code : next.codes_) {
    if (code.recipe && !loaded_ && code.holder != next.real_)
      add_missing(code.answers, build_answers(*cl_, code.holder.get(), code.device));
    if (std::ranges::count(history.with_other_code, code.device) > 0) {
      any_stays = true;
      continue;
    }
    // These two can show how the real program caught up.
    std::erase_if(code.answers, [](const Answer& answer) {
      return answer.name != CL_PROGRAM_BUILD_OPTIONS && answer.name != CL_PROGRAM_BUILD_LOG;
    });
    code = {.device = code.device,
            .holder = next.real_,
            .recipe = code.recipe,
            .answers = code.answers,
            .key = code.key,
            .full = code.holder == next.real_ ? code.full : nullptr,
            .unchanged = code.unchanged,
            .late_code = code.late_code};
  }
  if (any_stays) return next;
  next.holder_ = next.real_;
  next.loaded_ = false;
  return next;
}

ProgramState ProgramState::running_code_of(std::shared_ptr<const ProgramState> earlier) const {
  ProgramState next = *this;
  next.earlier_executable_ = std::move(earlier);
  return next;
}

DeviceCode ProgramState::new_code(Runtime& runtime, const EndedStep& step, const DeviceCode& old, size_t index) const {
  const BuildResult& result = step.result;
  const Device& device = result.devices[index];
  DeviceCode code{.device = old.device, .holder = holder_};
  code.answers = answers_after(result, index, step.asked_options, old.answers);
  if (!result.records.empty()) code.record = result.records[index];
  if (!result.succeeded) return code;
  code.recipe = step.recipe;
  code.key = result.key;
  code.late_code = result.late_code;
  if (index < result.full_binaries.size()) code.full = result.full_binaries[index];
  if (step.recipe->unchanged) {
    const size_t place = code_of(old.device) - codes_.data();
    code.unchanged = unchanged_binary(runtime, step.context, device, place, step.recipe);
  }
  return code;
}

ProgramState ProgramState::after(Runtime& runtime, const EndedStep& step) const {
  BuildResult& result = step.result;
  ProgramState next = *this;
  next.row_ = result.devices.at(0).driver->row;
  next.holder_ = result.made && result.made.get() != handle_ ? shared(std::move(result.made)) : real_;
  next.loaded_ = result.loaded;
  next.real_compile_ = std::make_shared<RealCompile>(runtime, step.context);
  next.earlier_executable_ = nullptr;

  bool has_replaced_any = false;
  for (DeviceCode& code : next.codes_) {
    const size_t index = std::ranges::find(result.devices, code.device, &Device::id) - result.devices.begin();
    if (index == result.devices.size()) {
      leave_out_of_step(*cl_, code, step, *next.row_, next.holder_);
      continue;
    }
    const bool real_has_other_code = std::ranges::count(step.with_other_code, code.device) > 0;
    if (real_has_other_code && result.succeeded && step_keeps(code, *step.recipe, next.row_->rebuilds) &&
        real_lists(code.device)) {
      if (code.recipe->step == Step::build) continue;  // the driver would have done nothing at all
      code.answers = answers_after(result, index, step.asked_options, code.answers);
      add_missing(code.answers, build_answers(*cl_, real_.get(), code.device));
      continue;
    }
    DeviceCode replacement = next.new_code(runtime, step, code, index);

    // While any device's code stays in a twin, the real program speaks for none of them.
    const bool must_join_twin = !step.with_other_code.empty() && (code.recipe || code.earlier_binary);
    if ((real_has_other_code || must_join_twin) && !result.succeeded) carry_over_failure(code, replacement);
    code = std::move(replacement);
    has_replaced_any = true;
  }
  if (!has_replaced_any) {
    next.holder_ = holder_;
    next.loaded_ = loaded_;
  }
  const auto is_elsewhere = [&](const DeviceCode& code) { return code.recipe && code.holder != next.holder_; };
  if (!next.row_->rebuilds.kernels_follow_last_build && std::ranges::any_of(next.codes_, is_elsewhere))
    next.unite(step.context);
  for (DeviceCode& code : next.codes_) {
    if (is_elsewhere(code)) code = with_binary_only(code, next.holder_);
  }
  return next;
}

/// Gives `next` what the driver would still show of `old`, where the real program would show it of other code.
void ProgramState::carry_over_failure(const DeviceCode& old, DeviceCode& next) const {
  if (row_->rebuilds.binary_outlasts_failure) {
    std::string room;
    next.earlier_binary = std::make_shared<const std::string>(binary_of(old, room));
  }
  if (row_->rebuilds.answers_outlast_failure) add_missing(next.answers, answers_about_code(old.answers));
  if (row_->rebuilds.keeps_old_kernels && old.record)
    next.record = std::make_shared<const Entry>(Entry{.answers = {.info = old.record->answers.info}});
}

bool ProgramState::real_lists(cl_device_id device) const {
  const DeviceIds listed = ask(cl_->clGetProgramInfo, CL_PROGRAM_DEVICES, real_.get()).array<cl_device_id>();
  return !row_->rebuilds.drops_other_devices || std::ranges::count(listed, device) > 0;
}

/// Where kernels come only from the last build, the other devices have nothing more to show.
DeviceCode ProgramState::with_binary_only(const DeviceCode& code, const SharedProgram& holder) const {
  std::string room;
  DeviceCode rest{
      .device = code.device, .holder = holder, .recipe = code.recipe, .answers = code.answers, .key = code.key};
  rest.earlier_binary = std::make_shared<const std::string>(binary_of(code, room));
  add_missing(rest.answers, build_answers(*cl_, code.holder.get(), code.device));
  return rest;
}

/// Kernels come from one program, so code that lies in several is brought together in a new twin.
void ProgramState::unite(cl_context context) {
  std::vector<TwinPart> parts;
  for (DeviceCode& code : codes_) {
    if (!code.recipe && code.earlier_binary) {
      // Such a driver also goes on making kernels of it.
      parts.push_back(
          {code.device, std::make_shared<const Entry>(Entry{.binary = *code.earlier_binary}), nullptr, true});
    }
    if (!code.recipe) continue;
    const bool executable = code.recipe->makes_executable();
    if (!code.record || code.record->binary.empty()) {
      Entry entry;
      entry.answers =
          record_answers(*cl_, code.holder.get(), code.device, executable, care_for(row_->hazards, *code.recipe));
      entry.binary = code.full ? code.full->stored().binary : binaries_of(*cl_, code.holder.get(), {code.device}).at(0);
      add_missing(code.answers, entry.answers.build);
      code.record = std::make_shared<const Entry>(std::move(entry));
    }
    parts.push_back({code.device, code.record, code.recipe->options_pointer(), executable});
  }
  OwnedProgram twin = load_twin(*cl_, *row_, context, parts);
  if (!twin) fail("the driver refuses its own binaries");
  holder_ = shared(std::move(twin));
  loaded_ = true;
  for (DeviceCode& code : codes_) {
    if (code.recipe) code.holder = holder_;
  }
}

}  // namespace clkiln
