#include <algorithm>
#include <future>

#include "tools/command/offline/outputs.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

struct BuildRequest {
  explicit BuildRequest(Arguments& a)
      : files(a.list("--input", "A file to build, also as a plain argument (or --spv, --binary, with comma lists)")),
        command(a.text("--cmd", "build, compile or link (build)")),
        device(a.text("--device", "cpu, gpu, fpga_fast_emu, or a part of a device's or platform's name (the first)")),
        all_devices(a.flag("--all-devices", "Build for every device of that platform")),
        list(a.flag("--list", "Show the devices and targets")),
        targets(a.text("--target", "Intel GPUs to compile for through IGC, such as tgllp,dg2")),
        march(a.text("--march", "The processor to compile for, with Intel's CPU runtime")),
        output(a.text("-o,--output", "The file to write")),
        container(a.text("--output-file", "The same, with --format=qoclpb --all-devices")),
        format(a.text("--format", "binary, zebin, qoclpb or header (binary)")),
        array(a.text("--name", "The array's name in a header (the file's)")),
        depfile(a.text("--depfile", "Write a rule for make or ninja here")),
        log(a.text("--log", "Write the report here, if the build fails or leaves a log")),
        verbose(a.flag("-v,--verbose", "Show platform, device, driver, options and log")),
        options(a.list("--bo", "Build options")),
        more_options(a.after_dashes("Build options follow: clkiln build FILE... -- OPTIONS...")) {}

  Step step() const { return command == "link" ? Step::link : command == "compile" ? Step::compile : Step::build; }
  bool is_container() const { return format == "qoclpb" || !container.empty(); }

  const Strings& files;
  const std::string& command;
  const std::string& device;
  const bool& all_devices;
  const bool& list;
  const std::string& targets;
  const std::string& march;
  const std::string& output;
  const std::string& container;
  const std::string& format;
  const std::string& array;
  const std::string& depfile;
  const std::string& log;
  const bool& verbose;
  const Strings& options;
  const Strings& more_options;
};

void check_usage(const BuildRequest& r) {
  const auto refuse_if = [](bool wrong, const std::string& cause) {
    if (wrong) throw UsageError(cause);
  };
  refuse_if(r.files.empty(), "build needs an input file");
  refuse_if(!r.command.empty() && !matches_any("build compile link", r.command),
            "--cmd must be build, compile or link");
  refuse_if(!r.format.empty() && !matches_any("binary zebin qoclpb header", r.format),
            "--format must be binary, zebin, qoclpb or header");
  refuse_if(!r.targets.empty() && (!r.device.empty() || r.all_devices || !r.march.empty()),
            "--target conflicts with --device, --all-devices and --march");
  refuse_if(!r.container.empty() && (!r.output.empty() || (!r.format.empty() && r.format != "qoclpb")),
            "--output-file conflicts with -o and with another --format");
  refuse_if(r.format == "zebin" && r.step() == Step::compile,
            "--format=zebin conflicts with --cmd=compile: an object holds no device code");
  refuse_if(!r.march.empty() && !r.device.empty() && !matches_any("cpu fpga_fast_emu", r.device),
            "--march is only for --device=cpu and --device=fpga_fast_emu");
  refuse_if(!r.march.empty() && processor_for(r.march).empty(),
            fmt::format("there is no --march={}; there are: {}", r.march, known_processors()));
}

int list_destinations(const Settings& settings) {
  std::vector<Strings> rows{{"DEVICE", "TYPE", "PLATFORM"}};
  try {
    OfflineCompiler compiler(settings, true);
    for (const Candidate& c : installed_devices(compiler.runtime().cl, compiler.runtime().identities)) {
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
  std::string names;
  for (const TargetRow& row : target_table()) names += fmt::format(" {}", row.name);
  fmt::print("\ntargets:{}\n", names);
  return 0;
}

std::vector<Destination> destinations_for(const BuildRequest& r, OfflineCompiler& compiler) {
  Runtime& runtime = compiler.runtime();
  std::vector<Target> targets;
  for (const std::string& name : split(r.targets, ",")) targets.push_back(target_named(name));
  if (r.targets.empty()) {
    std::vector<Candidate> devices = installed_devices(runtime.cl, runtime.identities);
    const Candidate chosen =
        choose_device(devices, r.device.empty() && !r.march.empty() ? "cpu" : r.device, !r.march.empty());
    std::erase_if(devices, [&](const Candidate& c) {
      return r.all_devices || !r.container.empty() ? c.platform != chosen.platform : c.device.id != chosen.device.id;
    });
    if (r.format != "zebin") return {{devices}};
    for (const Candidate& candidate : devices) {
      const Verdict verdict = runtime.verdicts.await(candidate.device);
      if (verdict.target.name.empty()) fail("--format=zebin needs IGC, but {}", verdict.objection);
      targets.push_back(verdict.target);
    }
  }
  std::vector<Destination> destinations;
  for (Target& target : targets) {
    target.zebin = r.format == "zebin";
    destinations.push_back(compiler.for_target(target));
  }
  if (destinations.empty()) throw UsageError("--target names no target");
  return destinations;
}

/// Where the last extension of a file's name starts.
size_t extension_at(const std::string& path) {
  const size_t dot = name_of(path).rfind('.');
  return dot == std::string::npos || dot == 0 ? path.size() : path.rfind('.');
}

std::string output_path(const BuildRequest& r) {
  if (!r.output.empty() || !r.container.empty()) return r.output + r.container;
  if (r.is_container()) return "opencl.out";
  const std::string stem = r.files.size() > 1 ? "aot-output" : r.files[0].substr(0, extension_at(r.files[0]));
  return stem + (r.format == "header"          ? ".h"
                 : r.step() == Step::compile   ? ".obj"
                 : r.device == "fpga_fast_emu" ? ".aocx"
                                               : ".bin");
}

/// The path and content of each file to write.
std::map<std::string, std::string> outputs_of(const BuildRequest& r, const Dispatch& cl,
                                              const std::vector<Product>& products) {
  const std::string path = output_path(r);
  const std::string stem = path.substr(0, extension_at(path));
  if (r.is_container()) return {{path, as_platform_container(cl, products)}};
  if (r.format == "header") return {{path, as_header(r.array.empty() ? name_of(stem) : r.array, products)}};
  if (products.size() == 1) return {{path, products[0].binary}};
  std::map<std::string, std::string> files;
  for (size_t i = 0; i < products.size(); ++i)
    files[fmt::format("{}.{}{}", stem, distinct_name(products, i), path.substr(stem.size()))] = products[i].binary;
  return files;
}

void show_setup(const Dispatch& cl, const Destination& destination, const Compilation& compilation) {
  for (const auto& [device, platform, platform_name, type] : destination.devices) {
    print_table(
        {{"platform:", platform_name},
         {"device:", device.name},
         {"driver:", device.id != nullptr ? ask(cl.clGetDeviceInfo, CL_DRIVER_VERSION, device.id).text() : "none"},
         {"options:", compilation.options},
         {"log:", compilation.log.empty() ? "empty" : "on standard error"}});
  }
}

int build_files(const BuildRequest& r, const Settings& settings) {
  check_usage(r);
  std::vector<InputFile> inputs;
  for (const std::string& path : r.files) inputs.push_back(input_from(path, map_input(path)));
  OptionText options;
  const auto source = std::ranges::find(inputs, InputFile::Kind::source, &InputFile::kind);
  if (source != inputs.end() && r.step() != Step::link) options.add_include_folder(folder_of(source->path));
  options.add(r.options);
  options.add(r.more_options);
  if (!r.march.empty())
    setenv(std::string(row_with_processor_variable().processor_variable).c_str(), processor_for(r.march).c_str(), 1);

  OfflineCompiler compiler(settings, r.targets.empty());
  const std::vector<Destination> destinations = destinations_for(r, compiler);
  std::vector<std::future<Compilation>> running;
  for (const Destination& destination : destinations) {
    running.push_back(std::async(destinations.size() > 1 ? std::launch::async : std::launch::deferred,
                                 [&] { return compiler.compile(r.step(), inputs, options, destination); }));
  }
  Compilation all;
  bool failed = false;
  for (size_t i = 0; i < running.size(); ++i) {
    Compilation one = running[i].get();
    if (r.verbose) show_setup(compiler.runtime().cl, destinations[i], one);
    write_standard_error(one.log);
    failed = failed || one.products.empty();
    std::ranges::move(one.products, std::back_inserter(all.products));
    all.report += one.report;
    all.headers.merge(one.headers);
    all.unbounded = all.unbounded || one.unbounded;
  }
  if (!r.log.empty() && !all.report.empty()) write_output(r.log, all.report);
  if (failed) return 1;

  for (const std::string& path : r.files) all.headers.insert(real_path(path));
  Strings written;
  for (const auto& [path, content] : outputs_of(r, compiler.runtime().cl, all.products)) {
    if (all.headers.contains(real_path(path))) fail("{} is an input; name another output with -o", path);
    write_output(written.emplace_back(path), content);
  }
  if (!r.depfile.empty()) write_output(r.depfile, as_depfile(written, all.headers, all.unbounded));
  return 0;
}

}  // namespace

Work build_command(Arguments& arguments) {
  return [request = BuildRequest(arguments)](const Settings& settings) {
    return request.list ? list_destinations(settings) : build_files(request, settings);
  };
}

}  // namespace clkiln
