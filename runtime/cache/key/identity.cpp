#include "runtime/cache/key/identity.h"

#include <algorithm>
#include <array>
#include <future>

#include "runtime/cache/folder.h"
#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/proof.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "runtime/support/source_digest.h"

namespace clkiln {
namespace {

struct Remembered {
  static constexpr std::string_view kind = "HASH";
  std::string text;
  CLKILN_FIELDS(text)
};

/// What `work` returns, or has returned to any process that gave the same `question`.
template <typename Work>
std::string remembered(const std::string& cache_dir, std::string_view question, const Work& work) {
  const CacheFolder cache(cache_dir);
  if (!cache.prepare().empty()) return work();
  const std::string name = digest(question);
  if (const auto known = read_record<Remembered>(cache.path(Part::drivers, name))) return known->text;
  const Remembered answer{work()};
  cache.try_write(Part::drivers, name, seal(answer));
  return answer.text;
}

/// conda writes an environment's path into some libraries when it installs them. Empty for a file outside any.
std::string conda_prefix_of(const std::string& path) {
  for (std::string folder = folder_of(normal_path(path)); folder.size() > 1; folder = folder_of(folder)) {
    if (exists(folder + "/conda-meta")) return folder;
  }
  return {};
}

/// A large file gets a thread of its own, if one can be had.
std::future<std::string> start_hashing(const std::string& path) {
  constexpr uint64_t large = 64 << 20;
  const bool is_large = status_of(path).value_or(FileStatus()).size >= large;
  const BlockedSignals blocked;
  return std::async(is_large ? std::launch::async | std::launch::deferred : std::launch::deferred,
                    [path] { return exists(path) ? fast_file_hash(path, conda_prefix_of(path)) : "none"; });
}

/// Hashes of whole files, remembered for as long as none of them is touched.
std::string content_hash(const Strings& paths, const std::string& cache_dir, Time process_start) {
  std::string versions = "without prefixes ";
  for (const std::string& path : paths) {
    const auto status = status_of(path);
    if (status && std::chrono::floor<std::chrono::seconds>(status->changed_at) > process_start)
      fail("{} changed while the application ran", path);
    versions += status ? status->version() : "none ";
  }
  return remembered(cache_dir, versions, [&] {
    std::vector<std::future<std::string>> hashes;
    std::ranges::transform(paths, std::back_inserter(hashes), start_hashing);
    std::string all;
    for (std::future<std::string>& hash : hashes) all += hash.get();
    return all;
  });
}

/// The files whose whole paths are compiled into a loaded library, and have this `ending`.
Strings files_named_by(const Library& library, std::string_view ending, const std::string& cache_dir) {
  const auto search = [&] {
    Strings paths;
    for (const std::string_view constants : constants_of(library.path))
      std::ranges::move(paths_among(constants, ending), std::back_inserter(paths));
    std::erase_if(paths, [&](const std::string& path) { return !path.ends_with(ending); });
    return join(paths, "\n");
  };
  // The search goes through megabytes. An installer may have written its own prefix into the paths.
  const std::string question = fmt::format("{} in {} {}", ending, absolute_path(library.path), library.build_id);
  return split(library.build_id.empty() ? search() : remembered(cache_dir, question, search), "\n");
}

/// The headers that the driver puts before each source, wherever this Clang may have them.
Strings first_headers_of(const Library& clang, const DriverRow& row) {
  const std::string file = real_path(clang.path);
  const Strings version = split(file.substr(std::min(file.rfind(".so"), file.size())), ".");
  if (version.size() < 2) return {};
  const std::string& major = version[1];
  Strings folders = paths_in(row.compiler.clang_folders, file, {});
  for (std::string& folder : folders) folder = replace_all(folder, "{major}", major);
  Strings paths;
  for (const std::string& folder : distinct_files(std::move(folders))) {
    for (const std::string& release : list_folder(folder)) {
      if (release != major && !release.starts_with(major + ".")) continue;
      for (const std::string_view header : row.headers.first_headers)
        paths.push_back(fmt::format("{}/{}/include/{}", folder, release, header));
    }
  }
  return distinct_files(std::move(paths));
}

/// The driver's library, and those that make up its compiler, whether they are loaded yet or not.
std::vector<Library> compiler_libraries(const Library& driver, const Strings& loaded_later, Names linked) {
  std::vector<Library> libraries{driver};
  Strings seen;
  for (size_t i = 0; i < libraries.size(); ++i) {
    Strings names = libraries[i].needed;
    std::erase_if(names, [&](const std::string& name) { return !matches_any(linked, name); });
    if (i == 0) names.insert(names.end(), loaded_later.begin(), loaded_later.end());
    for (const std::string& name : names) {
      if (std::ranges::count(seen, name) > 0) continue;
      seen.push_back(name);
      std::ranges::move(find_libraries(name, libraries[i]), std::back_inserter(libraries));
    }
  }
  return libraries;
}

/// What a compiler is made of.
struct CompilerFiles {
  std::vector<Library> libraries;
  Strings others;

  Strings paths() const {
    Strings all;
    std::ranges::transform(libraries, std::back_inserter(all), &Library::path);
    all.insert(all.end(), others.begin(), others.end());
    return all;
  }
};

CompilerFiles files_of(const Library& driver, const DriverRow& row, const std::string& cache_dir) {
  const CompilerIdentity& compiler = row.compiler;
  const auto has_version = [](std::string_view name) { return contains(name, "{version}"); };
  const bool versioned = std::ranges::any_of(compiler.loaded_later, has_version) || compiler.files_beside.size() > 0;
  const std::string file = versioned ? real_path(driver.path) : driver.path;
  const std::string version = contains(name_of(file), ".so") ? file.substr(file.rfind(".so") + 3) : "";
  Strings loaded_later;
  for (const std::string_view name : compiler.loaded_later)
    loaded_later.push_back(replace_all(name, "{version}", version));
  CompilerFiles files{compiler_libraries(driver, loaded_later, compiler.linked)};
  for (const std::string_view name : compiler.files_beside)
    files.others.push_back(folder_of(file) + "/" + replace_all(name, "{version}", version));
  for (const std::string_view ending : compiler.endings_of_named_files)
    std::ranges::move(files_named_by(driver, ending, cache_dir), std::back_inserter(files.others));
  for (const Library& library : files.libraries) {
    if (compiler.clang_folders.size() > 0 && name_of(library.path).starts_with("libclang"))
      std::ranges::move(first_headers_of(library, row), std::back_inserter(files.others));
  }
  return files;
}

std::string build_of(const CompilerFiles& files, const std::string& cache_dir, Time process_start) {
  std::string build;
  Strings without_id;
  for (const Library& library : files.libraries) {
    build += library.build_id + " ";
    if (library.build_id.empty()) without_id.push_back(library.path);
  }
  without_id.insert(without_id.end(), files.others.begin(), files.others.end());
  return digest(without_id.empty() ? build : build + content_hash(without_id, cache_dir, process_start));
}

/// Not those that differ between equal machines: the UUID, bus address, memory size and core count. Nor the profile,
/// which the rest decide, and which crashes AMD's driver for a device that is absent.
std::string device_answers(const Dispatch& cl, cl_device_id device, const DriverRow& row) {
  constexpr std::array<cl_uint, 23> queries{CL_DEVICE_NAME,
                                            CL_DEVICE_VENDOR,
                                            CL_DEVICE_VENDOR_ID,
                                            CL_DEVICE_TYPE,
                                            CL_DEVICE_VERSION,
                                            CL_DRIVER_VERSION,
                                            CL_DEVICE_OPENCL_C_VERSION,
                                            CL_DEVICE_EXTENSIONS,
                                            CL_DEVICE_IL_VERSION,
                                            CL_DEVICE_ADDRESS_BITS,
                                            CL_DEVICE_ENDIAN_LITTLE,
                                            CL_DEVICE_SINGLE_FP_CONFIG,
                                            CL_DEVICE_DOUBLE_FP_CONFIG,
                                            CL_DEVICE_HALF_FP_CONFIG,
                                            CL_DEVICE_IMAGE_SUPPORT,
                                            CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
                                            CL_DEVICE_MAX_WORK_GROUP_SIZE,
                                            CL_DEVICE_MAX_PARAMETER_SIZE,
                                            CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                                            CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                                            CL_DEVICE_SVM_CAPABILITIES,
                                            CL_DEVICE_COMPILER_AVAILABLE,
                                            CL_DEVICE_LINKER_AVAILABLE};
  Packer facts;
  for (const cl_uint name : queries) facts(ask(cl.clGetDeviceInfo, name, device));
  for (const cl_uint name : row.compiler.device_queries) facts(ask(cl.clGetDeviceInfo, name, device));
  for (const auto& feature : ask(cl.clGetDeviceInfo, CL_DEVICE_OPENCL_C_FEATURES, device).array<cl_name_version>()) {
    facts(feature.version, before_nul({feature.name, sizeof feature.name}));  // some drivers leave junk after the NUL
  }
  return std::move(facts.bytes);
}

bool is_cpu(const Dispatch& cl, cl_device_id device) {
  return (ask(cl.clGetDeviceInfo, CL_DEVICE_TYPE, device).as<cl_device_type>() & CL_DEVICE_TYPE_CPU) != 0;
}

SearchRules search_rules_of(const Driver& driver, const Strings& variables) {
  const DriverRow& row = *driver.row;
  const Strings own = paths_in(row.headers.own_folders, driver.library, variables);
  SearchRules rules{strings_of(row.headers.system_folders), own.empty() ? "" : absolute_path(own[0]),
                    paths_in(row.headers.inner_folders, driver.library, variables),
                    strings_of(row.headers.first_headers), row.headers.builtin_prefix};
  for (std::string& folder : rules.inner_folders) folder = replace_all(folder, "{own}", rules.source_folder);
  return rules;
}

}  // namespace

Strings Driver::variables_now() const { return elsewhere ? variables_at_start : environment(); }

Strings il_programs_of(const Driver& driver) {
  const CompilerIdentity& compiler = driver.row->compiler;
  Strings paths;
  for (const std::string_view name : compiler.il_program_variables) {
    if (std::string path = value_in(driver.variables_now(), name); !path.empty()) paths.push_back(std::move(path));
  }
  if (compiler.il_programs.size() == 0) return paths;
  const std::string library = read_file_if_present(driver.library).value_or("");
  for (const std::string_view name : compiler.il_programs)
    std::ranges::move(paths_among(library, fmt::format("/{}", name)), std::back_inserter(paths));
  return paths;
}

std::string build_of_program(const std::string& path, const Driver& driver) {
  if (!exists(path)) return "none";
  const std::optional<Library> program = read_library(real_path(path));
  if (!program) throw Bypass(fmt::format("the driver runs {}, which may be a script", path));
  return build_of({compiler_libraries(*program, {}, {"libLLVM*", "libSPIRV*"})}, driver.cache_dir, now());
}

Strings names_of(const Devices& devices) {
  Strings names;
  for (const Device& device : devices) names.push_back(device.name);
  return names;
}

DeviceIds ids_of(const Devices& devices) {
  DeviceIds ids;
  for (const Device& device : devices) ids.push_back(device.id);
  return ids;
}

Identities::Identities(const Dispatch& cl, std::string cache_dir)
    : cl_(cl), cache_dir_(std::move(cache_dir)), variables_at_start_(environment()), started_at_(now()) {}

Device Identities::identify(cl_device_id device) {
  auto driver = driver_of(device);
  const std::string beyond_answers = is_cpu(cl_, device) ? processor_features() : build_for_gpus(*driver);
  std::string identity = digest(device_answers(cl_, device, *driver->row) + beyond_answers);
  return {device, std::move(driver), ask(cl_.clGetDeviceInfo, CL_DEVICE_NAME, device).text(), std::move(identity)};
}

Devices Identities::identify(const DeviceIds& devices) {
  Devices identified;
  for (cl_device_id device : devices) identified.push_back(identify(device));
  return identified;
}

const DriverRow& Identities::row_of(cl_device_id device) { return *driver_of(device)->row; }

Device Identities::identify(const Target& target) const {
  const DriverRow& row = row_of_back_end(target);
  Driver driver{&row, true};
  const Strings libraries = row.back_end->libraries(target);
  const CompilerFiles files{compiler_libraries({.build_id = "none"}, libraries, row.compiler.linked)};
  driver.build = build_of(files, cache_dir_, started_at_);
  driver.files = files.paths();
  driver.search = search_rules_of(driver, variables_at_start_);
  driver.variables_at_start = setup_variables(driver.row->environment, variables_at_start_);
  return {nullptr, std::make_shared<const Driver>(std::move(driver)), target.name,
          digest(pack(target).append(source_digest()))};
}

std::shared_ptr<const Driver> Identities::driver_of(cl_device_id device) {
  auto* platform = ask(cl_.clGetDeviceInfo, CL_DEVICE_PLATFORM, device).as<cl_platform_id>();
  if (platform == nullptr) fail("the device has no platform");
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = drivers_.find(platform); found != drivers_.end()) return found->second;
  }
  auto driver = std::make_shared<Driver>();
  // Every handle starts with its driver's dispatch table. It is only looked at here, never called.
  const auto library =
      library_holding(reinterpret_cast<const void*>((*reinterpret_cast<Dispatch**>(platform))->clBuildProgram));
  try {
    if (!library) fail("the driver's library cannot be found");
    driver->library = absolute_path(library->path);
    driver->loader = loader_;
    driver->version = ask(cl_.clGetDeviceInfo, CL_DRIVER_VERSION, device).text();
    if (const DriverRow* row = find_driver_row(library->path, driver->version)) {
      driver->row = row;
      driver->known = !row->untried;
    }
    const CompilerFiles files = files_of(*library, *driver->row, cache_dir_);
    driver->files = files.paths();
    driver->build = build_of(files, cache_dir_, started_at_);
    driver->cache_dir = cache_dir_;
    driver->adapts_to_this_application =
        driver->row->compiler.adapted_applications.size() > 0 &&
        matches_any(driver->row->compiler.adapted_applications, name_of(real_path("/proc/self/exe")));
    if (driver->row->untried) take_proof(*driver);
    driver->variables_at_start = setup_variables(driver->row->environment, variables_at_start_);
    driver->search = search_rules_of(*driver, variables_at_start_);
  } catch (const Error& error) {
    driver->trouble = error.what();
  }
  const std::lock_guard lock(mutex_);
  return drivers_.try_emplace(platform, driver).first->second;
}

void Identities::take_proof(Driver& driver) const {
  driver.proof_name = digest(std::string(source_digest()) + driver.build);
  const CacheFolder cache(cache_dir_);
  const auto proof =
      cache.distrust().empty() ? read_record<Proof>(cache.path(Part::proofs, driver.proof_name)) : std::nullopt;
  if (!proof) return;
  // Rows live as long as the process.
  auto* row = new DriverRow(*driver.row);
  row->environment.proven_variables = *new Strings(proof->variables);
  driver.row = row;
  driver.build = digest(driver.build + content_hash(proof->files, cache_dir_, started_at_));
  driver.files.insert(driver.files.end(), proof->files.begin(), proof->files.end());
  driver.known = true;
}

std::string Identities::build_for_gpus(const Driver& driver) {
  const DriverRow& row = *driver.row;
  if (row.compiler.gpu_libraries.size() == 0) return {};
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = builds_for_gpus_.find(driver.library); found != builds_for_gpus_.end()) return found->second;
  }
  std::string build;
  try {
    const CompilerFiles files{
        compiler_libraries({.build_id = driver.build}, strings_of(row.compiler.gpu_libraries), {}),
        paths_in(row.compiler.gpu_files, driver.library, variables_at_start_)};
    build = build_of(files, cache_dir_, started_at_);
  } catch (const Error&) {
    // One was updated meanwhile, so nothing is shared with others.
    build = fmt::format("{} {}", host_name(), started_at_.time_since_epoch().count());
  }
  const EnvironmentRules& theirs = row.compiler.gpu_driver->environment;
  const EnvironmentRules for_gpus{.variables = row.environment.gpu_variables,
                                  .harmless_variables = theirs.harmless_variables,
                                  .mixed_case_switch = theirs.mixed_case_switch};
  build += join(code_variables(for_gpus, variables_at_start_), " ");
  const std::lock_guard lock(mutex_);
  return builds_for_gpus_.try_emplace(driver.library, build).first->second;
}

bool Identities::settings_still_count(cl_device_id device) {
  const std::shared_ptr<const Driver> driver = driver_of(device);
  const Strings variables = environment();
  std::string files;
  for (const std::string& path : paths_in(driver->row->compiler.config_files, driver->library, variables))
    files += digest(read_file_if_present(path).value_or(""));
  const std::lock_guard lock(mutex_);
  return settings_seen_[driver->library].add(driver->row->environment,
                                             code_variables(driver->row->environment, variables), files);
}

}  // namespace clkiln
