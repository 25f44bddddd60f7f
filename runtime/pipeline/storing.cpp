#include "runtime/pipeline/storing.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/pipeline/failures.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

cl_program holder_of(const BuildRequest& request, const BuildResult& result) {
  return result.made ? result.made.get() : request->program;
}

bool inputs_are_unchanged(const KeyedRequest& keyed) {
  try {
    const KeyInputs after = describe(keyed.request->recipe, keyed.request.driver());
    return after.digest() == keyed.request->recipe.digest && after.header_versions == keyed.inputs->header_versions;
  } catch (const Bypass&) {
    return false;
  }
}

/// For each device, what the driver says of the code, and with `binaries` the code itself.
std::vector<Entry> ask_for_records(const Dispatch& cl, const BuildRequest& request, const BuildResult& result,
                                   bool binaries) {
  const Recipe& recipe = request->recipe;
  std::vector<Entry> records;
  for (const Record& record : result.records) records.push_back(*record);
  if (!records.empty()) return records;
  Care care = care_for(request.row().hazards, recipe);
  care.make_kernels =
      care.make_kernels || request->purpose != BuildRequest::Purpose::kernels;  // no application is at stake
  cl_program program = holder_of(request, result);
  for (const Device& device : request->devices) {
    records.push_back(request->draft
                          ? request->draft->entry
                          : Entry{.options = recipe.options,
                                  .answers = record_answers(cl, program, device.id, recipe.makes_executable(), care)});
  }
  const EntryFinisher& finisher = *request.row().finisher;
  if (finisher.lack() == EntryFinisher::Lack::launch_code && recipe.makes_executable() &&
      (request->lean || !request->launch_shapes.empty())) {
    Entry& record = records.at(0);
    record.binary = finisher.lean_binary(cl, program, request->devices[0].id, request->launch_shapes, !request->lean);
    record.lean = is_lean(record.binary);
    if (!record.binary.empty()) return records;
  }
  Strings codes = binaries ? binaries_of(cl, program, ids_of(request->devices)) : Strings();
  try {
    for (size_t i = 0; i < codes.size(); ++i) records[i].binary = finisher.mended(std::move(codes[i]), recipe);
  } catch (const Error& reason) {
    throw Bypass(reason.what());
  }
  return records;
}

std::vector<Entry> entries_of(const Dispatch& cl, const KeyedRequest& keyed, const BuildResult& result,
                              const Event& event, bool binaries) {
  const BuildRequest& request = keyed.request;
  const Recipe& recipe = request->recipe;
  const Duration build_time = event.stopwatch.elapsed();
  std::vector<Entry> entries = ask_for_records(cl, request, result, binaries);
  for (size_t i = 0; i < entries.size(); ++i) {
    ProgramAnswers answers = std::move(entries[i].answers);
    std::string binary = std::move(entries[i].binary);
    if (request.row().rebuilds.log_grows)
      set_answer(answers.build, CL_PROGRAM_BUILD_LOG, Answer::of_text(result.logs[i]));
    if (!recipe.salt.empty()) set_answer(answers.build, CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(recipe.options));
    if (cl_program program = holder_of(request, result); program != nullptr && recipe.step == Step::link) {
      for (const cl_uint name : {CL_PROGRAM_SOURCE, CL_PROGRAM_IL})
        answers.info.push_back(ask(cl.clGetProgramInfo, name, program));
    }
    if (request.driver().elsewhere) answers = {.build = std::move(answers.build)};  // only that device knows the rest
    entries[i] = {.key = keyed.keys[i],
                  .key_inputs = keyed.inputs->on(request->devices[i]),
                  .application = event.application,
                  .label = event.label,
                  .device = request->devices[i].name,
                  .step = recipe.step,
                  .options = recipe.options,
                  .created_at = event.time,
                  .build_time = build_time,
                  .answers = std::move(answers),
                  .input_options = recipe.input_options(),
                  .lean = entries[i].lean,
                  .ahead_of = request->ahead_of,
                  .sharing = request->sharing};
    set_binary(entries[i], std::move(binary), recipe);
  }
  return entries;
}

void spool_drafts(Runtime& runtime, const BuildRequest& request, const std::vector<Entry>& drafts) {
  std::vector<Strings> objects(drafts.size());
  for (size_t part = 0; part < request->inputs.size(); ++part) {
    const Recipe& input = request->recipe.inputs[part];
    const LinkInput& linked = request->inputs[part];
    Strings binaries = input.step == Step::load
                           ? input.sources.all()
                           : binaries_of(runtime.cl, linked.really_compiled ? linked.really_compiled() : linked.code,
                                         ids_of(request->devices));
    for (size_t i = 0; i < drafts.size(); ++i) objects[i].push_back(std::move(binaries[i]));
  }
  keep_headers(runtime.cache.folder(), request->recipe);
  for (size_t i = 0; i < drafts.size(); ++i)
    runtime.spool.add(drafts[i].key, StoreTask{drafts[i], request->recipe, std::move(objects[i])}, request.driver());
}

void store_draft(Runtime& runtime, const KeyedRequest& keyed, Entry entry, Event& event) {
  if (keyed.keys.at(0) != entry.key) return event.add_reason("not stored: its key has changed since the build");
  const std::optional<Entry> stored = runtime.cache.find(entry.key, event);
  if (stored && stored->makes_needless(entry)) return runtime.spool.add_upload(entry.key);
  set_binary(entry, std::move(entry.binary), keyed.request->recipe);
  runtime.store(entry, keyed.request->draft->recipe, event);
}

/// Returns whether `entry` has got it.
bool take_own_machine_code(const BuildRequest& request, Entry& entry) {
  if (!request->recipe.makes_executable()) return false;
  entry.machine_code =
      request.row().finisher->own_machine_code(entry.binary, request->recipe, request.driver().variables_at_start);
  return entry.lowered = !entry.machine_code.empty();
}

void spool_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event) {
  if (request.row().finisher->lack() != EntryFinisher::Lack::machine_code || !request->recipe.makes_executable() ||
      runtime.spool.holds(entry.key))
    return;
  try {
    runtime.spool.add(entry.key, MachineCodeTask{entry, request->recipe}, request.driver());
  } catch (const Error& error) {
    event.add_error(fmt::format("it gets no machine code: {}", error.what()));
  }
}

/// A worker gets the value of an unnamed variable only by inheriting it, and so not one that has changed since.
bool can_hand_on_variables(const Driver& driver) {
  return with_values_from(environment(), storable(environment_of(driver))).has_value();
}

void store_entries(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  if (request->draft) return store_draft(runtime, keyed, *result.records.at(0), event);
  const bool later = request.row().costs.costly_binary && request->recipe.makes_executable() &&
                     request->purpose == BuildRequest::Purpose::kernels && can_hand_on_variables(request.driver());
  std::vector<Entry> entries = entries_of(runtime.cl, keyed, result, event, !later);
  if (later) return spool_drafts(runtime, request, result.drafts = std::move(entries));
  for (Entry& entry : entries) {
    take_own_machine_code(request, entry);
    runtime.store(entry, request->recipe, event);
    if (!entry.lowered) spool_machine_code(runtime, request, entry, event);
  }
  if (!request->ahead_of.empty() && event.errors == 0) event.reason = event.cause = built_ahead_cause;
}

}  // namespace

void store(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  std::string digest = std::exchange(result.recipe.digest, {});
  if (!result.succeeded) keep_failure(runtime, keyed, result, event);
  if (keyed.inputs && !result.doubt.empty()) {
    explain_bypass("it cannot be cached", result.doubt, event);
  } else if (keyed.inputs) {
    const Device& missed = request->devices[std::ranges::find(keyed.keys, event.key) - keyed.keys.begin()];
    if (!request->draft && request->ahead_of.empty())
      runtime.cache.explain_miss(keyed.inputs->on(missed), result.succeeded, runtime.spool.holds(event.key), event);
    const bool wanted = result.succeeded && runtime.cache.stores();
    if (wanted && !inputs_are_unchanged(keyed))
      return event.add_reason("not stored: a header or the environment changed during the compile");
    result.recipe.digest = std::move(digest);
    try {
      if (wanted) store_entries(runtime, keyed, result, event);
    } catch (const Bypass& reason) {
      explain_bypass("it cannot be cached", reason.what(), event);
    }
  }
  if (runtime.settings.compiler == CompilerChoice::automatic && request->targets.empty())
    runtime.back_ends.probes.request(request->devices[0]);
}

void complete_records(Runtime& runtime, const BuildRequest& request, BuildResult& result) {
  if (!result.succeeded || !result.records.empty()) return;
  for (Entry& record : ask_for_records(runtime.cl, request, result, true)) {
    take_own_machine_code(request, record);
    result.records.push_back(std::make_shared<Entry>(std::move(record)));
  }
}

void seek_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event) {
  if (request.row().finisher->lack() != EntryFinisher::Lack::machine_code || entry.lowered || !runtime.cache.stores())
    return;
  if (Entry better = entry; take_own_machine_code(request, better)) return runtime.store(better, {}, event);
  spool_machine_code(runtime, request, entry, event);
}

}  // namespace clkiln
