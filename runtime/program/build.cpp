#include "runtime/program/build.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/cache/bypass.h"
#include "runtime/cache/spool.h"
#include "runtime/model/intel_container.h"
#include "runtime/model/options.h"
#include "runtime/program/constants_probe.h"
#include "runtime/program/report.h"

namespace clkiln {
namespace {

std::string input_options(const Recipe& link) {
  std::string options;
  for (const Recipe& input : link.inputs)
    options = joined_options(options, joined_options(input.options, input_options(input)));
  return options;
}

}  // namespace

Build::Build(Runtime& runtime, Order order, const std::string& obstacle) : runtime_(runtime), order_(std::move(order)) {
  const Recipe& recipe = order_.recipe;

  event_ = {now_microseconds(), runtime_.application(), recipe.label(), order_.devices.at(0).name,
            recipe.step,        Outcome::miss};
  event_.options = recipe.options;
  const Settings& settings = runtime_.settings;
  const std::string* unknown_function = runtime_.unknown_function;
  order_.in_place = order_.in_place || unknown_function != nullptr;
  if (choice_shapes_key(order_, settings.compiler)) back_end();
  if (settings.mode == Mode::off) {
    bypass("the cache is off", "mode is off");
  } else if (!driver().known && driver().row->untried && !settings.unknown_drivers) {
    bypass("an untried driver", fmt::format("{} is off until `clkiln doctor` has passed on it", driver().row->name));
  } else if (!driver().known && !settings.unknown_drivers) {
    bypass("an unknown driver",
           fmt::format("{} is not a known driver (see unknown_drivers)", name_of(driver().library)));
  } else if (settings.readonly_dirs.empty() && settings.remote.empty() && !runtime_.cache.usable()) {
    bypass("no cache folder", runtime_.cache.folder().distrust());
  } else if (unknown_function != nullptr) {
    bypass("an unknown function",
           fmt::format("the application asked for {}, which clkiln does not know", *unknown_function));
  } else if (!obstacle.empty()) {
    bypass("it cannot be cached", obstacle);
  } else {
    describe_order();
  }
}

void Build::bypass(const std::string& cause, const std::string& reason) {
  event_.outcome = Outcome::bypass;
  event_.cause = cause;
  event_.add_reason(reason);
  order_.recipe.digest.clear();
  manifest_.reset();
}

void Build::describe_order() {
  Recipe& recipe = order_.recipe;
  try {
    manifest_ = describe(recipe, driver());
  } catch (const Error& error) {
    return bypass(recipe.language == Language::binary ? "the application's own binary" : "it cannot be cached",
                  error.what());
  }
  if (!runtime_.identities.always_had(driver(), manifest_->lasting_variables))
    return bypass("the environment changed", "the driver's settings changed between two builds of this process");
  recipe.digest = manifest_->digest();
  recipe.files = std::move(manifest_->headers);
  if (driver().row->stale_own_cache && manifest_->has(Fact::About::header))
    recipe.salt = manifest_->digest(Fact::About::header) + recipe.salt.substr(0, 64);
  for (const Device& device : order_.devices) keys_.push_back(manifest_->on(device).digest());
  event_.key = keys_[0];
}

std::optional<Entry> Build::look_up(const std::string& key) {
  BuildCache& cache = runtime_.cache;
  std::optional<Entry> entry = cache.find(key, event_);
  // Where a binary costs more than a build, nobody waits for one.
  if (!entry && !claim_ && !driver().row->costly_binary && cache.stores()) {
    if (claim_.emplace(cache.folder(), key).waited())
      event_.add_reason("waited for another process that was building it");
    if (exists(cache.folder().path_of_key("entries", key))) entry = cache.find(key, event_);
  }
  if (!entry) entry = cache.fetch(key, order_.recipe, event_);
  return entry;
}

Built Build::run() {
  if (!load()) compile();
  return finish();
}

bool Build::load() {
  if (!manifest_ || (back_end_ && back_end_->kind == BackEnd::Kind::none)) return false;
  const auto discard = [&] {
    for (const std::string& key : keys_) runtime_.cache.discard(key);
  };
  if (runtime_.settings.mode == Mode::refresh) {
    event_.reason = event_.cause = "mode is refresh";
    discard();
    return false;
  }
  std::vector<TwinPart> parts;
  for (size_t i = 0; i < keys_.size(); ++i) {
    Record record = i > 0 && keys_[i] == keys_[i - 1] ? parts.back().record : nullptr;
    if (auto entry = record ? std::nullopt : look_up(keys_[i])) record = std::make_shared<Entry>(std::move(*entry));
    if (!record) {
      event_.key = keys_[i];
      return false;
    }
    parts.push_back({order_.devices[i].id, record, order_.recipe.options_pointer(), order_.recipe.makes_executable()});
  }
  if (order_.context != nullptr) built_.made = load_twin(runtime_.cl, order_.context, parts);
  if (order_.context != nullptr && !built_.made) {
    event_.cause = "a damaged entry";
    event_.add_error("the driver refused the stored binary");
    discard();
    return false;
  }
  for (const TwinPart& part : parts) {
    built_.records.push_back(part.record);
    built_.logs.push_back(relocated_log(part.record->answers.log(),
                                        joined_options(part.record->options, part.record->input_options),
                                        joined_options(order_.recipe.options, input_options(order_.recipe))));
    seek_better(*part.record);
    if (const std::string note = unknown_pocl_version(part.record->binary); !note.empty()) event_.add_reason(note);
    if (driver().row->costly_binary && part.executable && !order_.wants_binaries) {
      built_.watches.push_back(
          std::make_shared<LaunchWatch>(runtime_.watches, runtime_.cache, part.record, order_.devices[0].driver));
    }
  }
  built_.succeeded = built_.loaded = true;
  built_.notice.given = order_.notify;
  event_.outcome = Outcome::hit;
  event_.cause.clear();
  event_.recorded_microseconds = parts[0].record->build_microseconds;
  return true;
}

void Build::withhold(const std::string& reason) {
  if (manifest_) bypass("it cannot be cached", reason);
}

const BackEnd& Build::back_end() {
  if (!back_end_) back_end_ = choose_back_end(order_, runtime_.settings.compiler, runtime_.verdicts);
  return *back_end_;
}

bool Build::uses_igc() { return back_end().kind == BackEnd::Kind::igc; }

Compiled Build::run_back_end() {
  if (uses_igc() && claim_) claim_->work_is_elsewhere();
  if (uses_igc()) return runtime_.igc_compiler.compile(order_);
  if (back_end().kind == BackEnd::Kind::driver) return runtime_.driver_compiler.compile(order_);
  warn(back_end().reason);
  return runtime_.igc_compiler.failure(order_, "error: " + back_end().reason + "\n");
}

void Build::compile(std::vector<cl_program> parts) {
  if (!parts.empty()) order_.parts = std::move(parts);
  if (manifest_ && !order_.recipe.constants.empty() && driver().row->may_forget_constants &&
      !binaries_keep_constants(runtime_, order_.context, order_.devices[0])) {
    withhold("this driver's binaries forget specialisation constants");
  }
  static_cast<Compiled&>(built_) = run_back_end();
  for (const Compiled::Output& output : built_.outputs) {
    built_.records.push_back(std::make_shared<Entry>(
        Entry{.options = order_.recipe.options, .answers = output.answers, .binary = output.binary}));
  }
  built_.loaded = built_.succeeded && !built_.outputs.empty();
  try {
    if (manifest_) {
      const size_t missed = std::ranges::find(keys_, event_.key) - keys_.begin();
      runtime_.cache.explain_miss(manifest_->on(order_.devices[missed]), built_.succeeded, event_);
      if (built_.succeeded && runtime_.cache.stores()) store();
    }
    if (!uses_igc() && runtime_.settings.compiler == CompilerChoice::automatic)
      runtime_.verdicts.request(order_.devices[0]);
  } catch (const std::exception& error) {
    event_.add_error(fmt::format("storing failed: {}", error.what()));
  }
  if (uses_igc()) event_.add_reason("compiled by IGC");
  if (!back_end().reason.empty()) event_.add_reason(back_end().reason);
  if (!built_.succeeded)
    event_.add_reason(built_.code == CL_SUCCESS ? "it failed" : "it failed with " + describe_code(built_.code));
}

std::vector<Entry> Build::record_entries() const {
  const Recipe& recipe = order_.recipe;
  const int64_t duration = stopwatch_.microseconds();
  Care care = care_for(*driver().row, recipe);
  care.make_kernels = care.make_kernels || order_.wants_binaries;  // no application is at stake
  std::vector<Entry> entries;
  for (size_t i = 0; i < order_.devices.size(); ++i) {
    const Device& device = order_.devices[i];
    ProgramAnswers answers = built_.loaded
                                 ? built_.outputs[i].answers
                                 : record_answers(runtime_.cl, result(), device.id, recipe.makes_executable(), care);
    if (driver().row->log_grows) set_answer(answers.build, CL_PROGRAM_BUILD_LOG, Answer::of_text(built_.logs[i]));
    if (!recipe.salt.empty()) set_answer(answers.build, CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(recipe.options));
    if (recipe.step == Step::link && result() != nullptr) {
      for (const cl_uint name : {CL_PROGRAM_SOURCE, CL_PROGRAM_IL})
        answers.info.push_back(ask(runtime_.cl.clGetProgramInfo, name, result()));
    }
    entries.push_back({keys_[i],
                       manifest_->on(device),
                       event_.application,
                       event_.label,
                       device.name,
                       recipe.step,
                       recipe.options,
                       event_.time,
                       duration,
                       std::move(answers),
                       {}});
    entries.back().input_options = input_options(recipe);
  }
  return entries;
}

bool Build::inputs_are_unchanged() const {
  try {
    const Manifest after = describe(order_.recipe, driver());
    return after.digest() == order_.recipe.digest && after.header_versions == manifest_->header_versions;
  } catch (const Bypass&) {
    return false;
  }
}

void Build::store() {
  Recipe& recipe = order_.recipe;
  if (!inputs_are_unchanged()) {
    recipe.digest.clear();  // nor may a link that takes it be stored
    return event_.add_reason("not stored: a header or the environment changed during the compile");
  }
  std::vector<Entry> entries = record_entries();
  if (driver().row->costly_binary && recipe.makes_executable() && !order_.wants_binaries)
    return defer(std::move(entries));
  Strings binaries = built_.loaded ? Strings() : binaries_of(runtime_.cl, result(), ids_of(order_.devices));
  for (const Compiled::Output& output : built_.outputs) binaries.push_back(output.binary);
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i].binary = lasting_binary(std::move(binaries[i]), recipe, *driver().row);
    runtime_.cache.store(entries[i], recipe, event_);
    seek_better(entries[i]);
  }
}

void Build::seek_better(const Entry& entry) {
  BuildCache& cache = runtime_.cache;
  if (!driver().row->binary_is_ptx || entry.lowered || !order_.recipe.makes_executable() || !cache.stores() ||
      exists(job_path(cache.folder(), entry.key)))
    return;
  cache.defer(make_job(entry, order_.recipe, driver(), Job::Task::add_machine_code), event_);
}

void Build::defer(std::vector<Entry> entries) {
  const DeviceIds devices = ids_of(order_.devices);
  std::vector<Strings> objects(devices.size());
  for (size_t part = 0; part < order_.recipe.inputs.size(); ++part) {
    const Recipe& input = order_.recipe.inputs[part];
    if (input.step != Step::load && part >= order_.parts.size()) break;  // the compiler made its own, and they are gone
    Strings binaries = input.step == Step::load ? input.sources : binaries_of(runtime_.cl, order_.parts[part], devices);
    for (size_t i = 0; i < devices.size(); ++i) objects[i].push_back(std::move(binaries[i]));
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    Job job = make_job(entries[i], order_.recipe, driver());
    job.objects = std::move(objects[i]);
    runtime_.cache.defer(job, event_);
  }
  built_.pending = std::make_shared<PendingStore>(runtime_, order_.recipe, devices, std::move(entries));
}

void Build::notify_debugger() {
  for (size_t i = 0; i < order_.devices.size(); ++i) {
    cl_device_id device = order_.devices[i].id;
    const Entry* record = built_.records.empty() ? nullptr : built_.records[i].get();
    const Strings names = record != nullptr
                              ? split(answer_to(record->answers.info, CL_PROGRAM_KERNEL_NAMES).text(), ";")
                              : kernel_names(runtime_.cl, result());
    const std::string binary = !driver().row->intel_gpu ? ""
                               : record != nullptr      ? record->binary
                                                        : binaries_of(runtime_.cl, result(), {device}).at(0);
    runtime_.debugger.notify_kernels(order_, device, order_.program != nullptr ? order_.program : result(), names,
                                     binary);
  }
}

void Build::write_report() const {
  static std::atomic<unsigned> serial;
  const std::string& folder = runtime_.settings.report_dir;
  try {
    make_folders(folder);
    replace_file(fmt::format("{}/{}-{}-{}-{}-{}.txt", folder, safe_file_name(event_.application),
                             safe_file_name(event_.label.empty() ? "program" : event_.label), event_.time / seconds(1),
                             getpid(), serial++),
                 build_report(event_.application, order_.recipe, order_.asked_options, order_.devices, built_));
  } catch (const Error& error) {
    warn(fmt::format("report_dir: {}", error.what()));
  }
}

Built Build::finish() {
  claim_.reset();
  if (order_.unattended) event_.outcome = Outcome::background;
  if (built_.succeeded && order_.recipe.makes_executable() && runtime_.debugger.active()) notify_debugger();
  if (!runtime_.settings.report_dir.empty() && report_is_due(built_)) write_report();
  for (const std::string& note : order_.notes) event_.add_reason(note);
  event_.code = built_.code;
  event_.microseconds = stopwatch_.microseconds();
  runtime_.cache.note(event_);
  built_.recipe = std::make_shared<const Recipe>(std::move(order_.recipe));
  built_.devices = std::move(order_.devices);
  return std::move(built_);
}

std::string lasting_binary(std::string binary, const Recipe& recipe, const DriverRow& row) {
  const bool mend = row.intel_gpu && recipe.step == Step::link && recipe.makes_executable();
  return mend ? intel::with_work_group_rule(std::move(binary), recipe) : binary;
}

}  // namespace clkiln
