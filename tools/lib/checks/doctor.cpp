#include "tools/lib/checks/doctor.h"

#include <algorithm>

#include "runtime/cache/remote.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/worker_process.h"
#include "runtime/compiler_interface/helper_compiler.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/written_paths.h"
#include "tools/lib/checks/examination.h"
#include "tools/lib/checks/hindrance.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/machine/target_search.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

class Doctor {
 public:
  Doctor(const Settings& settings, bool quick, std::function<void(const Finding&)> tell)
      : settings_(settings), quick_(quick), tell_(std::move(tell)), environment_(environment()) {}

  bool examine() {
    for (const std::string& problem : settings_.problems)
      broken("settings", problem, "correct it; `clkiln config` shows where each value comes from");
    for (const auto& [subject, check] : {std::pair{"layer", &Doctor::check_layer},
                                         {"cache", &Doctor::check_cache},
                                         {"remote", &Doctor::check_remote},
                                         {"IGC", &Doctor::check_igc},
                                         {"NVIDIA", &Doctor::check_nvidia},
                                         {"devices", &Doctor::check_devices}}) {
      try {
        (this->*check)();
      } catch (const Error& error) {
        broken(subject, error.what(), "mend what this names, or install clkiln again");
      }
    }
    return !failed_;
  }

 private:
  void say(std::string_view grade, std::string_view subject, const std::string& text,
           const std::string& advice = {}) const {
    tell_({grade, subject, text, advice});
  }
  void broken(std::string_view subject, const std::string& finding, const std::string& advice,
              bool is_configured = true) {
    failed_ = failed_ || is_configured;
    say(is_configured ? "FAIL" : "note", subject, finding, advice);
  }

  void check_layer() {
    const Strings loaders = loader_candidates();
    Strings layers = split(variable("OPENCL_LAYERS"), ":");
    if (!loaders.empty()) std::ranges::copy(system_wide_layers(loaders[0]), std::back_inserter(layers));
    const auto ours =
        std::ranges::find_if(layers, [](const std::string& path) { return name_of(path) == name_of(layer_path()); });
    const bool on = ours != layers.end();
    if (!on) say("note", "layer", "it is not switched on here", "use `clkiln run -- APP`, or eval \"$(clkiln env)\"");
    if (on && contains(*ours, "/") && !exists(*ours))
      broken("layer", *ours + " is switched on, but does not exist", "put " + layer_path() + " in its place");
    else if (on)
      say("ok", "layer", *ours + " is switched on");
    if (loaders.empty()) return broken("loader", "there is no libOpenCL.so.1", "install ocl-icd", on);
    if (honours_layers(loaders[0])) return say("ok", "loader", loaders[0] + " honours layers");
    broken("loader", loaders[0] + " comes first, and ignores layers",
           std::ranges::any_of(loaders, honours_layers) ? "`clkiln run` and `clkiln env` put a better one before it"
                                                        : "install ocl-icd 2.3 or later",
           on);
  }

  void check_cache() {
    const CacheFolder cache(settings_.cache_dir);
    if (const std::string trouble = cache.prepare(); !trouble.empty()) {
      broken("cache", trouble,
             "set cache_dir to a folder of your own that others cannot write, or to one of your group's with mode 2770",
             settings_.mode != Mode::off);
    } else if (const std::string hindrance = hindrance_in(cache);
               settings_.mode != Mode::readonly && !hindrance.empty()) {
      broken("cache", hindrance,
             "change its rights (for a group: chmod -R g+rwX,-t, and g+s on each folder), or list it in readonly_dirs "
             "instead");
    } else if (const Disk disk = Disk::holding(cache.root());
               !disk.has_room_for(0) && settings_.mode != Mode::readonly) {
      broken("cache",
             fmt::format("{} is on a full disk: it {}, so nothing is stored", cache.root(), disk.shortage_in_words()),
             "make room, for instance with `clkiln trim --max-size 500M`");
    } else {
      const Usage usage = measure_usage(cache);
      say("ok", "cache",
          fmt::format("{}, mode {:o}: {} entries, {} of {}", cache.root(), status_of(cache.root())->rights,
                      usage.entries, readable_size(measure(cache).room), readable_size(settings_.max_size)));
    }
    for (const std::string& root : settings_.readonly_dirs) {
      const std::string trouble = CacheFolder(root).distrust();
      if (trouble.empty() && may_run(root))
        say("ok", "cache", root + " is read too");
      else
        broken("cache", trouble.empty() ? root + " cannot be read" : trouble,
               "make it with `clkiln import --shared BUNDLE` as root, or take it out of readonly_dirs");
    }
  }

  void check_remote() {
    if (settings_.remote.url.empty()) return say("note", "remote", "there is none");
    const std::string& name = settings_.written.at("remote").value;
    if (name.starts_with("file:") && !exists(settings_.remote.url.substr(7)))
      return broken("remote", name + " does not exist", "make or mount the folder");
    Settings patient = settings_;
    patient.remote.timeout = 25s;
    Event event;
    const std::string remark = Remote(patient).try_out(event);
    if (event.errors > 0)
      return broken("remote", name + ": " + event.reason,
                    name.starts_with("s3:") ? "check the bucket, the AWS_* variables or the profile, and the keys"
                                            : "check the server, the keys, and the settings that start with remote");
    if (!remark.empty()) say("note", "remote", remark);
    if (event.stopwatch.elapsed() > settings_.remote.timeout)
      say("note", "remote", "it took " + readable_time(event.stopwatch.elapsed()), "raise remote_timeout");
    say("ok", "remote",
        name +
            (settings_.uploads() ? " answers; this machine signs and uploads" : " answers; this machine only reads"));
  }

  /// Throws Error, saying why, unless a kernel builds for the target of this name.
  Target working_target(const std::string& name) const {
    const std::vector<Target> targets = targets_named(settings_, name);
    const BuildResult result =
        HelperCompiler(no_loader(), settings_)
            .compile(BuildRequest(
                {.recipe = {.sources = {"kernel void k() {}"}, .folder = "/"}, .devices = {{}}, .targets = targets}));
    if (!result.succeeded) fail("{}", trim(result.logs.at(0)));
    return targets[0];
  }

  void check_igc() {
    try {
      say("ok", "IGC", fmt::format("version {} compiles for --target", working_target("tgllp").compiler_version));
    } catch (const Error& error) {
      say("note", "IGC", error.what(), "only --target needs this, for Intel's GPUs");
    }
  }

  void check_nvidia() {
    const std::string version = version_of_nvidias_compiler();
    if (version.empty()) return;
    try {
      working_target("sm_80");
      say("ok", "NVIDIA", fmt::format("its compiler {} compiles for --target", version));
    } catch (const Error& error) {
      say("note", "NVIDIA", error.what(), "the driver compiles in its place, and --target cannot");
    }
  }

  void check_back_end(const Device& device) {
    const VendorCompiler* compiler = device.driver->row->back_end;
    if (compiler == nullptr || settings_.compiler == CompilerChoice::driver) return;
    const bool insists = settings_.compiler == compiler->choice;
    Runtime runtime(open_loader(), settings_);
    const ProbeResult probed = runtime.back_ends.probes.await(device);
    if (probed.objection.empty()) return say("ok", compiler->name, "it makes the driver's code for " + device.name);
    broken(compiler->name, device.name + ": " + probed.objection,
           insists ? "set compiler to auto" : "the driver compiles in its place",
           insists && probed.target.name.empty());
  }

  void check_devices() {
    if (loader_candidates().empty()) return;
    Identities identities(open_loader(), settings_.cache_dir);
    const std::vector<Candidate> devices = installed_devices(open_loader(), identities);
    if (devices.empty())
      say("note", "devices", "there is no OpenCL device", "install a driver, such as pocl-opencl-icd");
    for (size_t i = 0; i < devices.size(); ++i) {
      const Driver& driver = *devices[i].device.driver;
      const std::string name =
          fmt::format("{} ({})", devices[i].device.name, driver.known ? std::string(driver.row->name) : driver.library);
      if (driver.row->untried) continue;  // the examination is its trial
      check_back_end(devices[i].device);
      if (!driver.known && !settings_.unknown_drivers)
        say("note", "device", name + " has a driver that clkiln does not know, and passes through",
            "set unknown_drivers to cache on it");
      else if (const std::string trouble = try_device(i, *driver.row); trouble.empty())
        say("ok", "device", name + ": built, stored and hit");
      else
        broken("device", name + ": " + trouble,
               "run an application with CLKILN_LOG=- to see why, and with CLKILN_MODE=off to try the bare driver");
    }
    if (!devices.empty() && !quick_) check_drivers();
  }

  void check_drivers() {
    const CacheFolder cache(settings_.cache_dir);
    std::map<std::string, std::optional<Proof>> proofs;
    // Without the cache, so that an earlier proof hides nothing.
    for (const Subject& subject : find_subjects("", "", environment_)) {
      const Driver& driver = *subject.device.driver;
      if (!driver.known && !driver.row->untried && !settings_.unknown_drivers) continue;
      const Examination result = clkiln::examine(subject, layer_variables(settings_));
      const std::string& name = subject.device.name;
      for (const std::string& fault : result.faults) {
        broken("driver", name + ": " + fault,
               driver.row->untried
                   ? "caching stays off for it; `clkiln audit` and `clkiln compare` show more"
                   : "set mode to off for this driver, and report what `clkiln audit` and `clkiln compare` show");
      }
      if (!result.remarks.empty())
        say("note", "driver", name + " also looks for these, which hold nothing here: " + join(result.remarks, " "));
      if (result.faults.empty()) say("ok", "driver", name + ": " + result.summary);
      record_proof_for_own_files(subject.device, result.faults.empty());
      if (!driver.row->untried) continue;
      std::optional<Proof>& proof = proofs.try_emplace(driver.proof_name, Proof()).first->second;
      if (!result.faults.empty()) proof.reset();
      if (proof) proof->add(result.proof);
    }
    for (const auto& [name, proof] : proofs) {
      if (proof) cache.write(Part::proofs, name, seal(*proof));
      if (proof) say("ok", "driver", "caching is now on for this build of the driver");
      if (!proof) remove_file(cache.path(Part::proofs, name));
    }
  }

  /// The examination has run with the driver patched.
  void record_proof_for_own_files(const Device& device, bool has_passed) const {
    const CacheFolder cache(settings_.cache_dir);
    const std::string name = proof_for_own_files(device);
    if (name.empty()) return;
    if (!has_passed) {
      remove_file(cache.path(Part::proofs, name));
      return;
    }
    cache.write(Part::proofs, name, seal(Proof()));
    say("ok", "driver", device.name + ": the driver's own files are kept from now on, so that a hit compiles nothing");
  }

  /// In a cache of its own, so that the user's counters stay as they are.
  std::string try_device(size_t index, const DriverRow& row) const {
    const TemporaryFolder folder;
    const CacheFolder cache(folder.path() + "/cache");
    Strings variables = environment_;
    assign_all(variables, layer_variables(settings_));
    assign_all(variables, {"CLKILN_CACHE_DIR=" + as_written_path(cache.root()), "CLKILN_MODE=on", "CLKILN_REMOTE=off"});
    const Strings build{worker_path(), "try", std::to_string(index), "kernel void k(global int* out) { *out = 7; }"};
    for (const Strings& command : {build, Strings{own_prefix() + "/bin/clkiln", "flush", "--timeout", "120"}, build}) {
      replace_file(folder.path() + "/errors", "");
      const File errors = File::must_open(folder.path() + "/errors", Access::write);
      if (const int status = wait_for(start_child({command, variables, -1, -1, errors.descriptor()})))
        return fmt::format("a trial ended with status {}: {}", status, read_file(folder.path() + "/errors"));
    }
    for (const StoredFile& file : stored_files(cache, Part::entries)) {
      const std::string note = row.binaries->remark(read_entry(cache, file.key).value_or(Entry()).binary);
      if (!note.empty()) say("note", "device", note, "update clkiln");
    }
    if (read_counters(cache).hits == 1) return {};
    const std::vector<Event> events = read_journal(cache).recent;
    return events.empty() ? "the loader did not load the layer" : "a second build did not hit: " + events.back().reason;
  }

  const Settings& settings_;
  const bool quick_;
  const std::function<void(const Finding&)> tell_;
  /// Before we load any driver.
  const Strings environment_;
  bool failed_ = false;
};

}  // namespace

bool examine_machine(const Settings& settings, bool quick, const std::function<void(const Finding&)>& tell) {
  return Doctor(settings, quick, tell).examine();
}

}  // namespace clkiln
