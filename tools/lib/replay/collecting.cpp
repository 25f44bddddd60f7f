#include "tools/lib/replay/collecting.h"

#include <set>

#include "runtime/drivers/variables.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/replay/accepting.h"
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
  argument.qualifiers = declaration.qualifiers;
  argument.element = ElementType::named(declaration.element);
  const bool takes_memory = matches_any({"global*", "constant*"}, declaration.qualifiers);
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
    Replayer& worker = workers_.try_emplace(pack(staged.environment) + staged.device, variables).first->second;
    const ReplayReport report = worker.ask({ReplayOrder::Task::describe, capture.folder, staged.device}, 10min);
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

TypedArray take_content(const std::string& staging, const Capture& capture, size_t index, std::string_view moment) {
  if (!capture.arguments[index].has_content()) return {};
  TypedArray array = layout_of(capture.arguments[index]);
  const std::string path = path_from(staging, StagedLaunch::content_file(index, moment));
  array.bytes = File::must_open(path).read_all(UINT64_MAX);
  remove_file(path);
  return array;
}

/// A variable that only fits a pattern may hold a password, so it has no value there.
Strings variables_that_shaped_code(const Environment& environment) {
  Strings variables = code_variables(driver_row_of(environment).environment, environment.variables);
  for (std::string& entry : variables) {
    if (const std::string name(variable_name(entry)); !is_named_variable(name)) entry = name;
  }
  return variables;
}

/// Its folder is still inside `staging`, and lacks the contents.
Capture describe_launch(const std::string& staging, const StagedLaunch& staged, Declarations& declarations) {
  Capture capture{staging + "/capture", staged.application, staged.device, staged.driver, staged.kernel};
  make_folders(capture.folder, 0700);
  capture.program = extract_recipe(CacheFolder(staging), staged.recipe, capture.folder);
  fill_empty_folders(capture.folder);
  capture.shape = staged.shape;
  capture.has_program_variables = staged.has_program_variables;
  capture.variables = variables_that_shaped_code(staged.environment);
  write_launch_file(capture);  // for the worker, which needs no arguments
  const std::vector<Declaration>& declared = declarations.of(staged, capture);
  for (const Argument& bare : staged.arguments) {
    const size_t index = capture.arguments.size();
    const std::string name = fmt::format("{}{}", bare.is_indirect ? "memory" : "arg", index);
    CapturedArgument& argument = capture.arguments.emplace_back(CapturedArgument{bare, name});
    if (index < declared.size() && !bare.is_indirect) declare(argument, declared[index]);
  }
  return capture;
}

Contents take_contents(const std::string& staging, const Capture& capture) {
  Contents contents;
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    contents.before.push_back(take_content(staging, capture, index, "before"));
    contents.after.push_back(take_content(staging, capture, index, "after"));
  }
  return contents;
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

CaptureCollector::CaptureCollector(const std::string& folder, const CaptureOrder& order, const std::string& tree)
    : tree_(tree.empty() ? std::nullopt : std::optional<SourceTree>(tree)),
      folder_(folder),
      staging_(made_private(folder)) {
  replace_file(path_from(staging_.path(), CaptureOrder::file), seal(order));
}

Strings CaptureCollector::variables() const {
  Strings variables = variables_against_kept_binaries();
  variables.push_back(fmt::format("{}={}", run_capture_variable, staging_.path()));
  return variables;
}

Strings CaptureCollector::collect() {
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
  if (tree_) tree_->read();
  std::set<std::string> remarks;
  WrittenArrays earlier;
  Strings folders;
  for (const auto& [time, launch] : launches) {
    const auto& [staging, staged] = launch;
    try {
      Capture capture = describe_launch(staging, staged, declarations);
      if (tree_) {
        capture.tree = way_between(path_from(folder_of(staging_.path()), "capture"), tree_->folder());
        for (const std::string& remark : tree_->find_parts_of(capture)) remarks.insert(remark);
      }
      const WrittenArrays names = write_contents(capture, take_contents(staging, capture), earlier);
      write_launch_file(capture);
      folders.push_back(move_to_free_name(capture.folder, folder_, staged.kernel));
      for (const auto& [its_digest, name] : names) earlier.try_emplace(its_digest, path_from(folders.back(), name));
    } catch (const Error& error) {
      warn(fmt::format("{} is not captured: {}", staged.kernel, error.what()));
    }
  }
  for (const std::string& remark : remarks) warn(remark);
  return folders;
}

}  // namespace clkiln
