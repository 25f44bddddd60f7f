#include "tools/lib/checks/audit.h"

#include <algorithm>
#include <set>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/config_files.h"
#include "runtime/cache/key/key_inputs.h"
#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/asking.h"
#include "runtime/model/c_text.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/checks/driver_notes.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/os/own_process.h"

namespace clkiln {
namespace {

constexpr std::chrono::seconds longest_compile = 10min;
constexpr const char* record_variable = "CLKILN_RECORD";

/// The records that the recorder adds while `work` runs, in order.
template <typename Work>
Strings recorded_during(const Work& work) {
  const File record = File::must_open(variable(record_variable), Access::read_and_write);
  record.resize(0);
  work();
  return split(record.read_all(), std::string_view("\0", 1));
}

/// Takes out the files that the compiler looked for only after the build had failed, as its `log` shows. Once a header
/// is missing, Clang guesses at similar names for its message, and reads those that it finds.
void drop_afterthoughts(Strings& records, const std::string& log, const DriverNotes& notes) {
  auto failure = records.begin();
  if (notes.message_that_hides_errors.empty() || !contains(log, notes.message_that_hides_errors)) {
    const size_t end = log.find("' file not found");
    const size_t quote = end == npos ? npos : log.rfind(" '", end);
    if (quote == npos) return;
    const std::string missing = log.substr(quote + 2, end - quote - 2);
    failure = std::ranges::find_if(records, [&](const std::string& record) {
      const std::string name = name_of(record.substr(1));
      return name == name_of(missing) || name == name_of(folder_of(missing));
    });
  }
  records.erase(std::remove_if(failure, records.end(), [](const std::string& record) { return record[0] != 'V'; }),
                records.end());
}

/// Where Clang takes a CUDA toolkit to be.
std::string toolkit_in_path() {
  for (const std::string& folder : split(variable("PATH"), ":")) {
    if (exists(folder + "/ptxas")) return folder_of(folder_of(real_path(folder + "/ptxas")));
  }
  return "/usr/local/cuda";
}

/// Paths, and the folders on the way to them.
class Paths {
 public:
  void add(const std::string& path) {
    for (std::string part = absolute_path(path); part.size() > 1 && spelled_.insert(part).second;
         part = folder_of(part))
      canonical_.insert(nearest_real_path(part));
  }
  bool has(const std::string& path) const { return path == "/" || canonical_.contains(nearest_real_path(path)); }

 private:
  std::set<std::string> spelled_;
  std::set<std::string> canonical_;
};

class Auditor {
 public:
  Auditor(size_t index, std::string folder, std::string report)
      : folder_(std::move(folder)), report_(std::move(report)) {
    cl_device_id id = nullptr;
    for (const std::string& path : loaded_libraries()) known_libraries_.insert(path);
    const auto at_start = recorded_during([&] {
      cl_ = &open_loader();
      id = subject_devices(*cl_, index).at(0);
      context_ = make_context(*cl_, {id});
    });
    if (at_start.empty()) fail("the recorder is not loaded");
    device_ = Identities(*cl_, "").identify(id);
    for (const std::string& path : device_.driver->files) drivers_own_.add(path);
    judge_running(at_start);
  }

  void compile(AuditCase one) {
    say("case", one.name);
    set_time_limit(longest_compile);
    lay_out(one);
    for (const std::string& name : one.reread_variables) put_variable(name + "=-DAUDITED");
    KeyInputs key_inputs;
    try {
      key_inputs = describe_with_inputs(one.recipe);
    } catch (const Bypass& reason) {
      return say("bypassed", reason.what());
    }
    std::string log;
    OwnedProgram program;
    Strings records = recorded_during([&] {
      try {
        BuildResult result = DriverCompiler(*cl_).compile(BuildRequest({one.recipe, context_.get(), {device_}}));
        log = result.logs.at(0);
        if (!result.succeeded) return;
        program = std::move(result.made);
        record_answers(*cl_, program.get(), device_.id, one.recipe.makes_executable(),
                       care_for(row().hazards, one.recipe));
        if (!row().costs.costly_binary || !one.files.empty()) binaries_of(*cl_, program.get(), {device_.id});
      } catch (const Error&) {
        return;  // the driver takes no such input
      }
    });
    drop_afterthoughts(records, log, notes_on(row()));
    judge({records.begin(), records.end()}, key_inputs);
    if (one.is_launched && program.get() != nullptr) judge_running(recorded_during([&] { launch(program.get()); }));
    for (const std::string& name : one.reread_variables) {
      if (std::ranges::count(records, "V" + name) == 0) say("finding", "first value of " + name);
    }
    say("compiled", "");
    for (const std::string& path : row().untried ? loaded_libraries() : Strings()) {
      if (known_libraries_.insert(path).second) say("library", real_path(path));
    }
  }

 private:
  const DriverRow& row() const { return *device_.driver->row; }
  void say(std::string_view kind, std::string_view text) const {
    append_to_file(report_, fmt::format("{} {}\n", kind, printable(text)));
  }

  /// Some drivers make the machine code only now.
  void launch(cl_program program) const {
    if (stands_in_for_gpu(environment())) return;  // for some GPUs the launch would never end
    if (ask(cl_->clGetDeviceInfo, CL_DEVICE_AVAILABLE, device_.id).as<cl_bool>() == CL_FALSE) return;
    const OwnedQueue queue(*cl_, cl_->clCreateCommandQueue(context_.get(), device_.id, 0, nullptr));
    const OwnedMemory buffer(*cl_, cl_->clCreateBuffer(context_.get(), 0, sizeof(cl_float), nullptr, nullptr));
    const OwnedKernel kernel(*cl_, cl_->clCreateKernel(program, "k", nullptr));
    if (queue.get() == nullptr || kernel.get() == nullptr) return;
    cl_mem argument = buffer.get();
    cl_->clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &argument);
    const size_t size = 1;
    cl_->clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &size, &size, 0, nullptr, nullptr);
    cl_->clFinish(queue.get());
  }

  /// A driver that starts or launches also looks all over the system for its devices, which the key knows by their
  /// answers. So outside the user's folders only a file that is there counts, and only if it may be more than that.
  void judge_running(const Strings& records) const {
    const auto counts = [&](const std::string& record) {
      const std::string path = record.substr(1);
      return record[0] != 'R' || path.starts_with(working_folder()) || path.starts_with(folder_ + "/home") ||
             (is_regular_file(path) && !is_listed(descriptions_of_system, path));
    };
    std::set<std::string> relevant;
    std::ranges::copy_if(records, std::inserter(relevant, relevant.end()), counts);
    judge(relevant, {});
  }

  /// A link is compiled together with its inputs, whose keys are part of its own.
  KeyInputs describe_with_inputs(const Recipe& recipe) const {
    KeyInputs key_inputs = describe(recipe, *device_.driver);
    for (const Recipe& input : recipe.inputs) {
      const KeyInputs part = input.step == Step::load ? KeyInputs() : describe_with_inputs(input);
      std::ranges::copy(part.facts, std::back_inserter(key_inputs.facts));
      std::ranges::copy(part.looked_at, std::back_inserter(key_inputs.looked_at));
    }
    return key_inputs;
  }

  void lay_out(AuditCase& one) const {
    const std::string tree = folder_ + "/tree/work";
    remove_tree(folder_of(tree));
    make_folders(tree);
    const bool generated = one.recipe.folder.empty();
    if (generated || !try_enter_folder(one.recipe.folder)) enter_folder(tree);
    if (!generated) return;
    const auto place = [&](std::string& text) { text = replace_all(text, "@/", tree + "/"); };
    place(one.recipe.options);
    Strings sources = one.recipe.sources.all();
    std::ranges::for_each(sources, place);
    one.recipe.sources = sources;
    for (EmbeddedHeader& header : one.recipe.headers) place(header.text);
    for (auto& [name, text] : one.files) {
      place(text);
      make_folders(folder_of(name));
      if (text.starts_with("-> "))
        add_symbolic_link(text.substr(3), name);
      else
        replace_file(name, text);
    }
  }

  bool is_listed(HarmlessPaths lists, const std::string& path) const {
    const std::string plain = replace_all(nearest_real_path(path), folder_ + "/home", "~");
    const std::string prefix = folder_of(folder_of(real_path(device_.driver->library)));
    return std::ranges::any_of(lists, [&](Names patterns) {
      return std::ranges::any_of(patterns, [&](std::string_view pattern) {
        const std::string filled = replace_all(replace_all(pattern, "{prefix}", prefix), "{cuda}", toolkit_);
        return matches(filled, plain);
      });
    });
  }

  bool is_harmless_file(const std::string& path) const {
    if (path.starts_with(folder_ + "/scratch/") && !contains(path, "/..")) return true;
    // These shape every compile, though they lie among a toolchain's harmless files.
    if ((path.ends_with(".cfg") || matches_any(row().headers.first_headers, name_of(path))) && exists(path))
      return false;
    return is_listed(notes_on(row()).harmless_files, path) || is_listed(harmless_files_of_all, path);
  }

  void judge(const std::set<std::string>& records, const KeyInputs& key_inputs) const {
    Paths in_key;
    std::set<std::string> headers;
    for (const std::string& path : key_inputs.looked_at) in_key.add(path);
    for (const std::string& path : paths_in(row().compiler.config_files, device_.driver->library, environment()))
      in_key.add(path);
    for (const Fact& fact : key_inputs.facts) {
      if (fact.about == Fact::About::header) headers.insert(nearest_real_path(fact.shown));
    }
    for (const std::string& record : records) {
      const std::string name = record.substr(1);
      if (record[0] == 'V') {
        // NVIDIA's driver also asks for names that are noise, which no shell could set.
        if (identifier_at(name, 0) == name && !is_known_variable(row().environment, name, environment()) &&
            !is_harmless_for_all(name))
          say("finding", "variable " + name);
      } else if (record[0] == 'X') {
        if (!in_key.has(name) && !drivers_own_.has(name) && !is_listed(notes_on(row()).harmless_programs, name))
          say("finding", "program " + name);
      } else if (headers.contains(nearest_real_path(name))) {
        say("header", "");
      } else if (record[0] == 'R' && !in_key.has(name) && !drivers_own_.has(name) && !is_harmless_file(name)) {
        say("finding", "file " + replace_all(replace_all(name, folder_ + "/tree/work", "@"), folder_, ""));
      }
    }
  }

  const std::string folder_;
  const std::string report_;
  const std::string toolkit_ = toolkit_in_path();
  const Dispatch* cl_ = nullptr;
  OwnedContext context_;
  Device device_;
  Paths drivers_own_;
  std::set<std::string> known_libraries_;
};

}  // namespace

void audit_cases(size_t device, const std::string& folder, size_t first, const std::string& report) {
  make_folders(folder + "/start");
  enter_folder(folder + "/start");
  Auditor auditor(device, folder, report);
  while (const auto bytes = read_file_if_present(fmt::format("{}/cases/{}", folder, first++)))
    auditor.compile(unpack<AuditCase>(*bytes));
}

namespace {

/// Points each variable by which the driver finds config files at some that pull in others.
void plant_config_files(const Driver& driver, const std::string& folder, Strings& variables) {
  Strings places = strings_of(driver.row->compiler.config_files);
  places.insert(places.end(), driver.row->compiler.option_file_folders.begin(),
                driver.row->compiler.option_file_folders.end());
  for (const std::string& place : places) {
    const std::string name = place.starts_with('$') ? place.substr(1, place.find('/') - 1) : "";
    if (!name.empty()) assign(variables, name, fmt::format("{}/{}/llvm", folder, name));
  }
  Strings paths = option_file_paths(driver, variables);
  std::ranges::copy(paths_in(driver.row->compiler.config_files, driver.library, variables), std::back_inserter(paths));
  for (const std::string& path : paths) {
    if (!path.starts_with(folder)) continue;
    make_folders(folder_of(path));
    for (const auto& [name, text] : nested_config_files(path)) replace_file(name, text);
  }
}

Audit watch_compiles(const Subject& subject, const std::vector<AuditCase>& cases, bool plants_config_files) {
  const TemporaryFolder temporary;
  const std::string folder = real_path(temporary.path());
  for (size_t i = 0; i < cases.size(); ++i) replace_file(fmt::format("{}/cases/{}", folder, i), pack(cases[i]));
  Strings variables = isolated_variables(subject, folder);
  if (plants_config_files) plant_config_files(*subject.device.driver, folder + "/planted", variables);
  // LD_PRELOAD cannot hold a path with a space, and the installation may have one.
  replace_file(folder + "/recorder.so", read_file(own_prefix() + "/libexec/clkiln-recorder.so"));
  assign(variables, "LD_PRELOAD", joined_options(folder + "/recorder.so", value_in(variables, "LD_PRELOAD")));
  assign(variables, "PWD", "");  // Clang would look whether it is still the working folder
  assign(variables, record_variable, folder + "/record");
  replace_file(folder + "/record", "");
  if (subject.device.driver->row->headers.stale_own_cache)
    assign_all(variables, {std::string(subject.device.driver->row->environment.own_cache_off)});

  Audit result;
  for (size_t begun = 0; begun < cases.size();) {
    const WorkerRun run =
        run_worker({"audit", std::to_string(subject.index), folder, std::to_string(begun)}, variables, folder);
    const size_t before = begun;
    std::string where = "the driver's start";
    for (const std::string& line : split(run.report, "\n")) {
      const std::string kind = line.substr(0, line.find(' '));
      const std::string text = line.substr(kind.size() + 1);
      if (kind == "case") where = text, ++begun;
      if (kind == "finding") result.findings.try_emplace(text, where);
      result.compiled += kind == "compiled" ? 1 : 0;
      if (kind == "bypassed") result.bypassed.push_back(where + ": " + text);
      if (kind == "library") result.libraries.insert(text);
      result.headers += kind == "header" ? 1 : 0;
    }
    if (begun == before) fail("the worker ended with status {}: {}", run.status, run.errors);
  }
  result.crashed = cases.size() - result.compiled - result.bypassed.size();
  return result;
}

}  // namespace

Audit audit(const Subject& subject, const std::vector<AuditCase>& cases) {
  Audit result = watch_compiles(subject, cases, false);
  result.findings.merge(watch_compiles(subject, fixed_audit_cases(*subject.device.driver->row), true).findings);
  return result;
}

}  // namespace clkiln
