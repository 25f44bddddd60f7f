#include "runtime/pipeline/records.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/drivers/asking.h"
#include "runtime/pipeline/late_code.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

cl_program holder_of(const BuildRequest& request, const BuildResult& result) {
  return result.made ? result.made.get() : request->program;
}

Entry answers_of(const Dispatch& cl, const BuildRequest& request, cl_program program, const Device& device) {
  const Recipe& recipe = request->recipe;
  Care care = care_for(request.row().hazards, recipe);
  if (!request.is<ApplicationStep>()) care.make_kernels = true;  // no application is at stake
  return {.options = recipe.options,
          .answers = record_answers(cl, program, device.id, recipe.makes_executable(), care)};
}

Strings binaries_to_store(const Dispatch& cl, const KeyedRequest& keyed, cl_program program) {
  const BuildRequest& request = keyed.request;
  if (std::optional<Strings> cheap = keyed.late_code->cheap_binaries(keyed, program)) return std::move(*cheap);
  Strings binaries = binaries_of(cl, program, ids_of(request->devices));
  try {
    for (std::string& binary : binaries) binary = request.row().binaries->mended(std::move(binary), request->recipe);
  } catch (const Error& reason) {
    throw Bypass(reason.what());
  }
  return binaries;
}

std::vector<Entry> records_of(const Dispatch& cl, const KeyedRequest& keyed, const BuildResult& result) {
  const BuildRequest& request = keyed.request;
  std::vector<Entry> records;
  for (const Record& record : result.records) records.push_back(*record);
  if (!records.empty()) return records;
  cl_program program = holder_of(request, result);
  for (const Device& device : request->devices) records.push_back(answers_of(cl, request, program, device));
  Strings binaries = binaries_to_store(cl, keyed, program);
  for (size_t i = 0; i < binaries.size(); ++i) records[i].binary = std::move(binaries[i]);
  return records;
}

/// Makes them the answers of this step alone, and of the options without our own.
ProgramAnswers answers_to_store(const Dispatch& cl, const BuildRequest& request, cl_program program,
                                ProgramAnswers answers, const std::string& log) {
  const Recipe& recipe = request->recipe;
  if (request.row().rebuilds.log_grows) set_answer(answers.build, CL_PROGRAM_BUILD_LOG, Answer::of_text(log));
  if (!recipe.hidden_macro.empty())
    set_answer(answers.build, CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(recipe.options));
  if (request.driver().elsewhere) return {.build = std::move(answers.build)};  // only that device knows the rest
  if (program != nullptr && recipe.step == Step::link) {
    for (const cl_uint name : {CL_PROGRAM_SOURCE, CL_PROGRAM_IL})
      answers.info.push_back(ask(cl.clGetProgramInfo, name, program));
  }
  return answers;
}

/// A worker's first build also starts its compiler, which an application pays for only once.
Duration build_time_of(const BuildRequest& request, const BuildResult& result) {
  static std::atomic<bool> has_built;
  const bool is_first = !has_built.exchange(true);
  const auto* guess = request.as<GuessedStep>();
  if (!is_first || guess == nullptr || guess->earlier_build_time == 0s) return result.processor_time;
  return std::min(result.processor_time, guess->earlier_build_time);
}

}  // namespace

std::vector<Entry> entries_of(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result,
                              const Event& event) {
  const Dispatch& cl = runtime.cl;
  const BuildRequest& request = keyed.request;
  const Recipe& recipe = request->recipe;
  const auto* guess = request.as<GuessedStep>();

  std::vector<Entry> records = records_of(cl, keyed, result);
  std::vector<Entry> entries;
  for (size_t i = 0; i < records.size(); ++i) {
    Entry entry{.key = keyed.keys[i],
                .key_inputs = keyed.inputs->on(request->devices[i]),
                .label = event.label,
                .device = request->devices[i].name,
                .step = recipe.step,
                .options = recipe.options,
                .created_at = event.time,
                .is_guess = guess != nullptr,
                .build_time = build_time_of(request, result),
                .input_options = recipe.input_options(),
                .back_end_key = records[i].back_end_key,
                .back_end_log = records[i].back_end_log,
                .made_in = request.is_awaited() ? guess->waiting_run : event.run,
                .ahead_of = request.guessed_run(),
                .machine_code = std::move(records[i].machine_code)};
    entry.answers =
        answers_to_store(cl, request, holder_of(request, result), std::move(records[i].answers), result.logs[i]);
    set_binary(entry, std::move(records[i].binary), recipe);
    if (!entry.holds_source && !may_show_positions(recipe, entry.answers, entry.binary))
      entry.normal_key = keyed.normal_key(i);
    entry.family = entry.back_end_key.empty() ? entry.key : entry.back_end_key;
    entries.push_back(std::move(entry));
  }
  return entries;
}

void complete_records(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result) {
  if (!result.succeeded || !result.records.empty()) return;
  for (Entry& record : records_of(runtime.cl, keyed, result))
    result.records.push_back(std::make_shared<Entry>(std::move(record)));
}

std::string normal_key_for_links(const Strings& normal_keys) {
  if (normal_keys.empty() || std::ranges::count(normal_keys, "") > 0) return {};
  return digest(join(normal_keys, ""));
}

}  // namespace clkiln
