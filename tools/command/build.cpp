
#include <algorithm>
#include <future>
#include <semaphore>

#include "runtime/drivers/binaries.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/command/offline/outputs.h"
#include "tools/command/offline/resource_limits.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/machine/target_search.h"

namespace clkiln {
namespace {

struct BuildOptions {
  Step step() const { return command == "link" ? Step::link : command == "compile" ? Step::compile : Step::build; }
  bool is_container() const { return format == "qoclpb" || !container.empty(); }

  Strings files;
  std::string command;
  std::string device;
  bool all_devices = false;
  bool list = false;
  std::string targets;
  std::string march;
  std::string output;
  std::string container;
  std::string format;
  std::string array;
  std::string depfile;
  std::string log;
  bool verbose = false;
  Strings options;
  Strings constants;
  ResourceLimits limits;
};

void check_usage(const BuildOptions& r) {
  const auto refuse_if = [](bool wrong, const std::string& cause) {
    if (wrong) throw UsageError(cause);
  };
  refuse_if(r.files.empty(), "build needs an input file");
  refuse_if(!r.command.empty() && !matches_any({"build", "compile", "link"}, r.command),
            "--cmd must be build, compile or link");
  refuse_if(!r.format.empty() && !matches_any({"binary", "zebin", "archive", "qoclpb", "header", "spirv"}, r.format),
            "--format must be binary, zebin, archive, qoclpb, header or spirv");
  refuse_if(r.format == "archive" && (r.targets.empty() || r.step() == Step::compile),
            "--format=archive needs --target, and holds no objects");
  refuse_if(!r.targets.empty() && split(r.targets, ", ").empty(), "--target names no target");
  refuse_if(!r.targets.empty() && (!r.device.empty() || r.all_devices || !r.march.empty()),
            "--target conflicts with --device, --all-devices and --march");
  refuse_if(!r.container.empty() && (!r.output.empty() || (!r.format.empty() && r.format != "qoclpb")),
            "--output-file conflicts with -o and with another --format");
  refuse_if(r.format == "zebin" && r.step() == Step::compile,
            "--format=zebin conflicts with --cmd=compile: an object holds no device code");
  refuse_if(r.limits.any() && r.step() == Step::compile,
            "an object has no registers or local memory to limit; check the link");
  refuse_if(!r.march.empty() && !r.device.empty() && !matches_any({"cpu", "fpga_fast_emu"}, r.device),
            "--march is only for --device=cpu and --device=fpga_fast_emu");
  refuse_if(!r.march.empty() && variables_for_processor(r.march).empty(),
            fmt::format("there is no --march={}; there are: {}", r.march, known_processors()));
}

SpecializationConstant parse_constant(const std::string& text) {
  const size_t colon = text.find(':');
  const std::string value = from_hex(text.substr(colon + 1)).value_or("");
  if (colon == 0 || colon > 9 || text.find_first_not_of("0123456789") != colon || value.empty())
    fail("it must be a number, a colon, and bytes in hexadecimal");
  return {static_cast<uint32_t>(std::stoul(text)), value};
}

/// SPIR-V is no device's own, so unless the user has chosen, any compiler that makes it will do.
void choose_maker_of_spirv(BuildOptions& r, const Settings& settings) {
  constexpr const char* any_target = "tgllp";
  if (r.format != "spirv" || !r.device.empty() || !r.targets.empty()) return;
  try {
    Identities identities(open_loader(), settings.cache_dir);
    for (const Candidate& candidate : installed_devices(open_loader(), identities)) {
      if (const DriverRow& row = *candidate.device.driver->row; reader_for(row).holds_spirv()) {
        r.device = row.name;
        return;
      }
    }
  } catch (const Error&) {
    r.device.clear();  // IGC needs no loader
  }
  if (std::ranges::count(all_target_names(settings), any_target) == 0)
    fail("--format=spirv needs Intel's compiler, from the package intel-opencl-icd, or a device of Mesa's rusticl");
  r.targets = any_target;
}

int list_devices(const Settings& settings) {
  std::vector<Strings> rows{{"DEVICE", "TYPE", "PLATFORM"}};
  try {
    Identities identities(open_loader(), settings.cache_dir);
    for (const Candidate& c : installed_devices(open_loader(), identities)) {
      rows.push_back({c.device.name,
                      (c.type & CL_DEVICE_TYPE_CPU) != 0   ? "cpu"
                      : (c.type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu"
                                                           : "other",
                      c.platform_name});
    }
  } catch (const Error& error) {
    warn(error.what());
  }
  print_table(rows);
  fmt::print("\ntargets: {}\n", join(all_target_names(settings), " "));
  if (const std::string version = version_of_nvidias_compiler(); !version.empty())
    fmt::print("and those that NVIDIA's compiler {} knows, such as sm_90\n", version);
  return 0;
}

std::deque<OfflineBuild> builds_for(const BuildOptions& r, Runtime& runtime, const OptionText& options,
                                    std::vector<Target> targets) {
  std::deque<OfflineBuild> builds;
  if (targets.empty()) {
    std::vector<Candidate> devices = installed_devices(runtime.cl, runtime.identities);
    const Candidate chosen =
        choose_device(devices, r.device.empty() && !r.march.empty() ? "cpu" : r.device, !r.march.empty());
    std::erase_if(devices, [&](const Candidate& c) {
      return r.all_devices || !r.container.empty() ? c.platform != chosen.platform : c.device.id != chosen.device.id;
    });
    Devices wanted;
    std::ranges::transform(devices, std::back_inserter(wanted), &Candidate::device);
    if (r.format != "zebin") {
      builds.emplace_back(runtime, options, wanted);
      return builds;
    }
    for (const Device& device : wanted) {
      const ProbeResult probed = runtime.back_ends.probes.await(device);
      if (probed.target.name.empty()) fail("--format=zebin needs IGC, but {}", probed.objection);
      targets.push_back(probed.target);
    }
  }
  for (Target& target : targets) {
    target.zebin = r.format == "zebin";
    if (target.zebin && !is_for_igc(target))
      fail("--format=zebin is only for Intel's GPUs, which {} is not", target.name);
    builds.emplace_back(runtime, options, target);
  }
  return builds;
}

/// Where the last extension of a file's name starts.
size_t extension_at(const std::string& path) {
  const size_t dot = name_of(path).rfind('.');
  return dot == std::string::npos || dot == 0 ? path.size() : path.rfind('.');
}

std::string output_path(const BuildOptions& r) {
  if (!r.output.empty() || !r.container.empty()) return r.output + r.container;
  if (r.is_container()) return "opencl.out";
  const bool has_no_name = r.files.size() > 1 || r.files[0] == standard_input_name;
  const std::string stem = has_no_name ? "aot-output" : r.files[0].substr(0, extension_at(r.files[0]));
  return stem + (r.format == "header"          ? ".h"
                 : r.format == "spirv"         ? ".spv"
                 : r.step() == Step::compile   ? ".obj"
                 : r.device == "fpga_fast_emu" ? ".aocx"
                                               : ".bin");
}

/// The path and content of each file to write.
std::map<std::string, std::string> outputs_of(const BuildOptions& r, const Dispatch& cl, const Binaries& binaries) {
  const std::string path = output_path(r);
  const std::string stem = path.substr(0, extension_at(path));
  if (r.is_container()) return {{path, as_platform_container(cl, binaries)}};
  if (r.format == "header") return {{path, as_header(r.array.empty() ? name_of(stem) : r.array, binaries)}};
  if (r.format == "archive") return {{path, as_archive(binaries)}};
  if (binaries.size() == 1) return {{path, binaries[0].bytes}};
  std::map<std::string, std::string> files;
  for (size_t i = 0; i < binaries.size(); ++i)
    files[fmt::format("{}.{}{}", stem, distinct_name(binaries, i), path.substr(stem.size()))] = binaries[i].bytes;
  if (r.step() != Step::compile && r.format != "spirv" &&
      std::ranges::all_of(binaries, is_for_igc, &DeviceBinary::target))
    files[path] = as_archive(binaries);
  return files;
}

void show_setup(const Dispatch& cl, const OfflineBuild& build, const BuildResult& result) {
  for (const Device& device : result.devices) {
    print_table(
        {{"platform:", platform_name_of(cl, device)},
         {"device:", device.name},
         {"driver:", device.id != nullptr ? ask(cl.clGetDeviceInfo, CL_DRIVER_VERSION, device.id).text() : "none"},
         {"options:", result.recipe.options},
         {"log:", build.log.empty() ? "empty" : "on standard error"}});
  }
}

DeviceBinary output_for(const BuildOptions& r, const Device& device, const Target& target, const Entry& record) {
  DeviceBinary output{device, target, r.format == "spirv" ? spirv_in(record.binary) : record.binary};
  if (output.bytes.empty())
    fail("{} gives no SPIR-V for this step; Intel's GPUs and Mesa's rusticl do for one source", device.name);
  return output;
}

int build_files(BuildOptions r, const Settings& settings, const Strings& more_options) {
  check_usage(r);
  std::map<uint32_t, SpecializationConstant> constants;
  for (const std::string& text : r.constants) {
    const SpecializationConstant constant = parsed(parse_constant, "--constant=", text);
    constants[constant.id] = constant;
  }
  if (r.format.empty() && r.output.ends_with(".spv")) warn("this is the driver's binary; --format=spirv writes SPIR-V");
  choose_maker_of_spirv(r, settings);
  std::vector<InputFile> inputs;
  for (const std::string& path : r.files) inputs.push_back(input_from(path, read_input(path)));
  if (!constants.empty() && (inputs.size() > 1 || inputs[0].kind != InputFile::Kind::spirv))
    throw UsageError("--constant is for one SPIR-V module");
  for (const auto& [id, constant] : constants) inputs[0].constants.push_back(constant);
  OptionText options;
  const auto source = std::ranges::find(inputs, InputFile::Kind::source, &InputFile::kind);
  if (source != inputs.end() && r.step() != Step::link) options.add_include_folder(folder_of(source->path));
  options.add(r.options);
  options.add(more_options);
  if (source != inputs.end()) options.add_language_of(*source);
  for (const std::string& entry : variables_for_processor(r.march)) put_variable(entry);

  const std::vector<Target> targets = targets_named(settings, r.targets);
  const std::unique_ptr<Runtime> owned_runtime = offline_runtime(settings, targets);
  Runtime& runtime = *owned_runtime;
  std::deque<OfflineBuild> builds = builds_for(r, runtime, options, targets);
  std::counting_semaphore<> cores(allowed_cores());
  std::vector<std::future<BuildResult>> running;
  for (OfflineBuild& build : builds) {
    running.push_back(std::async(builds.size() > 1 ? std::launch::async : std::launch::deferred, [&] {
      cores.acquire();
      const std::shared_ptr<void> release(nullptr, [&](void*) { cores.release(); });
      return build.build(r.step(), inputs);
    }));
  }
  Binaries binaries;
  std::string report;
  std::set<std::string> prerequisites;
  bool failed = false;
  for (size_t i = 0; i < running.size(); ++i) {
    const BuildResult result = running[i].get();
    if (r.verbose) show_setup(runtime.cl, builds[i], result);
    write_standard_error(builds[i].log);
    failed = failed || !result.succeeded;
    for (size_t n = 0; result.succeeded && n < result.records.size(); ++n) {
      const Entry& record = *result.records[n];
      binaries.push_back(output_for(r, result.devices[n], builds[i].target(), record));
      if (r.limits.any() &&
          !r.limits.allow(result.devices[n].name, kernels_of(record.binary, record.answers, record.machine_code)))
        failed = true;
    }
    report += builds[i].report;
    prerequisites.merge(builds[i].headers);
  }
  if (!r.log.empty() && !report.empty()) write_output(r.log, report);
  if (failed) return 1;

  for (const std::string& path : r.files) {
    if (path != standard_input_name) prerequisites.insert(real_path(path));
  }
  Strings written;
  for (const auto& [path, content] : outputs_of(r, runtime.cl, binaries)) {
    if (prerequisites.contains(real_path(path))) fail("{} is an input; name another output with -o", path);
    write_output(written.emplace_back(path), content);
  }
  if (!r.depfile.empty())
    write_output(r.depfile, as_depfile(written, prerequisites, std::ranges::any_of(builds, &OfflineBuild::unbounded)));
  return 0;
}

}  // namespace

Work build_command(CLI::App& app) {
  const auto r = std::make_shared<BuildOptions>();
  // CLI11 would split a value in brackets into a list.
  const auto add_list = [&](const char* name, Strings& values, const char* help) {
    const auto take = [&values](const Strings& given) {
      values = given;
      return true;
    };
    app.add_option(name, take, help)->take_all()->type_name("TEXT");
  };
  add_list("--input,--spv,--binary", r->files,
           "Files to build, with commas between them; or give each as a plain argument; - is the standard input");
  app.add_option("--cmd", r->command, "build, compile or link (build)");
  app.add_option("--device", r->device,
                 "cpu, gpu, fpga_fast_emu, a driver, or a part of a device's or platform's name (the first)");
  app.add_flag("--all-devices", r->all_devices, "Build for every device of that platform");
  app.add_flag("--list", r->list, "Show the devices and targets");
  app.add_option("--target", r->targets, "GPUs to compile for, such as dg2,bmg or sm_80,sm_90 or gfx1100");
  app.add_option("--march", r->march, "The processor to compile for, with Intel's CPU runtime");
  app.add_option("-o,--output,--ir", r->output, "The file to write");
  app.add_option("--output-file", r->container, "The same, with --format=qoclpb --all-devices");
  app.add_option("--format", r->format, "binary, zebin, archive, qoclpb, header or spirv (binary)");
  app.add_option("--name", r->array, "The array's name in a header (the file's)");
  app.add_option("--depfile", r->depfile, "Write a rule for make or ninja here");
  app.add_option("--log", r->log, "Write the report here, if the build fails or leaves a log");
  app.add_flag("-v,--verbose", r->verbose, "Show platform, device, driver, options and log");
  app.add_flag("--fail-on-spill", r->limits.no_spills, "Fail if a kernel spills registers to memory");
  app.add_option("--max-registers", r->limits.registers, "Fail if a kernel takes more registers")
      ->check(not_negative)
      ->type_name("N");
  app.add_option_function<std::string>(
         "--max-local-memory",
         [r = r.get()](const std::string& size) {
           r->limits.local_bytes = parsed(parse_size, "--max-local-memory=", size);
         },
         "Fail if a kernel takes more local memory, such as 32K")
      ->type_name("SIZE");
  add_list("--constant", r->constants,
           "A specialisation constant of SPIR-V, as ID:BYTES in hexadecimal, such as 1:07000000");
  add_list("--bo", r->options, "Build options");
  app.footer("Build options follow: clkiln build FILE... -- OPTIONS...");
  return [r](const Settings& settings, const Strings& more_options) {
    return r->list ? list_devices(settings) : build_files(*r, settings, more_options);
  };
}

}  // namespace clkiln
