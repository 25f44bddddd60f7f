#include "tools/lib/replay/collecting.h"

#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/replay/constant_names.h"
#include "tools/lib/replay/replayer.h"

namespace clkiln {
namespace {

std::string made_private(const std::string& folder) {
  make_folders(folder, 0700);
  return real_path(absolute_path(folder));
}

ScalarType type_of_channel(const ImageLayout& image) {
  const std::string name =
      channel_type_names.contains(image.channel_type) ? channel_type_names.at(image.channel_type) : "";
  const std::string sign = name.starts_with("CL_S") ? "" : "u";
  const char* size = name.ends_with("INT8") ? "char" : matches_any({"*INT16", "*SHORT*"}, name) ? "short" : "int";
  return ElementType::named(name == "CL_FLOAT"        ? "float"
                            : name == "CL_HALF_FLOAT" ? "half"
                                                      : sign + size)
      .value()
      .scalar;
}

/// Without its bytes. An image has its rows, then its columns, and last its channels.
TypedArray layout_of(const CapturedArgument& argument) {
  if (argument.kind == Argument::Kind::image) {
    const Sizes& region = argument.image.region;
    const ScalarType type = type_of_channel(argument.image);
    Sizes shape{region[2], region[1], region[0], argument.size / type.size() / (region[0] * region[1] * region[2])};
    if (shape[0] == 1) shape.erase(shape.begin());
    return {type, shape};
  }
  const ElementType element = argument.element.value_or(ElementType());
  if (argument.size % element.size() == 0 && element.components > 1)
    return {element.scalar, {argument.size / element.size(), element.stored_components()}};
  const ScalarType type = argument.size % element.scalar.size() == 0 ? element.scalar : ElementType().scalar;
  return {type, {argument.size / type.size()}};
}

void declare(CapturedArgument& argument, const Declaration& declaration) {
  using Kind = Argument::Kind;
  if (!declaration.name.empty()) argument.name = declaration.name;
  argument.declared_type = declaration.type;
  argument.element = ElementType::named(declaration.element);
  const bool takes_memory = declaration.address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL ||
                            declaration.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  if (argument.kind != Kind::value && argument.kind != Kind::local) return;
  if (declaration.type == "queue_t") fail("argument {} is a queue on the device", argument.name);
  if (!takes_memory) return;
  if (argument.value.find_first_not_of('\0') != std::string::npos)
    fail("argument {} is memory that an extension has made", argument.name);
  argument.kind = Kind::null;
  argument.value.clear();
}

/// Asks each program only once, since that takes a build or two.
class Declarations {
 public:
  const std::vector<Declaration>& of(const StagedLaunch& staged, const Capture& capture) {
    const auto [place, is_new] = known_.try_emplace(pack(staged.recipe) + staged.kernel);
    if (!is_new) return place->second;
    Strings variables = variables_for(staged.environment, environment());
    assign(variables, own_process_variable, "1");
    const ReplayReport report = workers_.try_emplace(pack(staged.environment) + staged.device, variables, 10min)
                                    .first->second.ask({ReplayOrder::Task::describe, capture.folder, staged.device});
    if (report.ending != ReplayReport::Ending::ran)
      warn(fmt::format("the arguments of {} get no names or types: {}", staged.kernel,
                       split(report.trouble + "\n?", "\n")[0]));
    place->second = report.declarations;
    return place->second;
  }

 private:
  std::map<std::string, std::vector<Declaration>> known_;
  std::map<std::string, Replayer> workers_;
};

/// Returns the name of its file.
std::string take_content(const std::string& staging, const Capture& capture, size_t index, std::string_view moment) {
  const CapturedArgument& argument = capture.arguments[index];
  const TypedArray layout = layout_of(argument);
  const std::string from = path_from(staging, StagedLaunch::content_file(index, moment));
  File::must_open(from, Access::read_and_write)
      .write(npy_header(layout.type, layout.shape, StagedLaunch::room_for_header));
  std::string name = fmt::format("{}-{}.{}.npy", index, safe_file_name(argument.name), moment);
  if (!rename_file(from, path_from(capture.folder, name))) fail_errno(from);
  return name;
}

/// Returns its folder, which is still inside `staging`.
std::string make_capture(const std::string& staging, const StagedLaunch& staged, Declarations& declarations) {
  Capture capture{staging + "/capture", staged.application, staged.device, staged.driver, staged.kernel};
  make_folders(capture.folder, 0700);
  capture.program = extract_recipe(CacheFolder(staging), staged.recipe, capture.folder);
  capture.shape = staged.shape;
  capture.has_program_variables = staged.has_program_variables;
  write_launch_file(capture);  // for the worker, which needs no arguments
  const std::vector<Declaration>& declared = declarations.of(staged, capture);
  for (size_t index = 0; index < staged.arguments.size(); ++index) {
    CapturedArgument& argument =
        capture.arguments.emplace_back(CapturedArgument{staged.arguments[index], fmt::format("arg{}", index)});
    if (index < declared.size()) declare(argument, declared[index]);
    if (!argument.has_content()) continue;
    argument.before = take_content(staging, capture, index, "before");
    argument.after = take_content(staging, capture, index, "after");
  }
  write_launch_file(capture);
  return capture.folder;
}

/// No earlier capture is replaced.
std::string move_to_free_name(const std::string& capture, const std::string& folder, const std::string& kernel) {
  const std::string name = kernel.size() < 200 && !contains(kernel, "/") ? kernel : safe_file_name(kernel);
  for (size_t number = 1;; ++number) {
    std::string path = fmt::format("{}/{}-{}", folder, name, number);
    if (exists(path)) continue;
    if (rename_file(capture, path)) return path;
    if (!exists(path)) fail_errno(path);
  }
}

}  // namespace

CaptureCollector::CaptureCollector(const std::string& folder, const CaptureOrder& order)
    : folder_(folder), staging_(made_private(folder)) {
  replace_file(path_from(staging_.path(), CaptureOrder::file), seal(order));
}

Strings CaptureCollector::variables() const {
  Strings variables = variables_against_kept_binaries();
  variables.push_back(fmt::format("{}={}", run_capture_variable, staging_.path()));
  return variables;
}

Strings CaptureCollector::collect() const {
  std::multimap<Time, std::pair<std::string, StagedLaunch>> launches;
  size_t unfinished = 0;
  for (const std::string& name : list_folder(staging_.path())) {
    const std::string staging = path_from(staging_.path(), name);
    if (const auto staged = read_record<StagedLaunch>(path_from(staging, StagedLaunch::file)))
      launches.emplace(staged->time, std::pair(staging, *staged));
    else if (is_key(name))
      ++unfinished;
  }
  if (unfinished > 0)
    warn(fmt::format("{} launches are not captured, since they had not ended with their process", unfinished));
  Declarations declarations;
  Strings folders;
  for (const auto& [time, launch] : launches) {
    const auto& [staging, staged] = launch;
    try {
      folders.push_back(move_to_free_name(make_capture(staging, staged, declarations), folder_, staged.kernel));
    } catch (const Error& error) {
      warn(fmt::format("{} is not captured: {}", staged.kernel, error.what()));
    }
  }
  return folders;
}

}  // namespace clkiln
