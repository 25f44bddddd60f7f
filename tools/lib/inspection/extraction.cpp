#include "tools/lib/inspection/extraction.h"

#include <algorithm>

#include "instruments/debugger/report.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/variables.h"
#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// One step in a folder of its own. `files` there is a copy of the file system that has only the step's headers.
class ExtractedStep {
 public:
  /// `place` is its folder within `root`: empty, or ending in a slash.
  ExtractedStep(const CacheFolder& cache, const Recipe& recipe, const std::string& root, const std::string& place);

  /// The lines of the script that carry it out, after those of its inputs.
  const std::string& commands() const { return commands_; }
  const StepFiles& files() const { return files_; }

 private:
  std::string options() const;
  std::string with_copies_named(std::string text) const;
  std::string write_source() const;
  std::string write_embedded_headers() const;

  const Recipe& recipe_;
  const std::string folder_;
  /// Where the command runs, within the step's folder, and the way back from there.
  std::string working_folder_ = ".";
  std::string up_;
  std::string commands_;
  StepFiles files_;
};

bool takes_path(const Option& option) {
  return matches_any({"-I", "-s", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"}, option.flag);
}

std::string ExtractedStep::options() const {
  std::string text;
  for (const Option& option : parse_options(recipe_.options)) {
    const std::string path = unquoted(takes_path(option) ? option.value : option.folder());
    const auto is_inside = [&](const FoundHeader& header) {
      return !header.is_installed() && header.path.starts_with(path);
    };
    std::string moved = option.text;
    // A macro's path ends up in an #include, which is looked for in the source's folder too.
    if (path.starts_with('/') && (takes_path(option) || std::ranges::any_of(recipe_.files, is_inside)))
      moved.insert(moved.find('/'), takes_path(option) ? up_ + "files" : "files");
    text = joined_options(text, moved);
  }
  return text;
}

/// A header that is named by its whole path is to be found among the copies.
std::string ExtractedStep::with_copies_named(std::string text) const {
  Strings paths;
  for (const FoundHeader& header : recipe_.files) paths.push_back(header.place.starts_with('/') ? header.path : "");
  for (const EmbeddedHeader& header : recipe_.headers) paths.push_back(header.name);
  for (const std::string& path : paths) {
    if (!path.starts_with('/')) continue;
    for (const char* form : {"\"{}{}\"", "<{}{}>"})
      text =
          replace_all(text, fmt::format(fmt::runtime(form), "", path), fmt::format(fmt::runtime(form), "files", path));
  }
  return text;
}

/// Returns the file's name, which no header is likely to have.
std::string ExtractedStep::write_source() const {
  const bool is_text = recipe_.language == Language::opencl_c;
  const std::string source = is_text ? with_copies_named(recipe_.readable_text()) : recipe_.sources[0];
  std::string name = is_text                            ? stable_name(recipe_.readable_text()) + ".cl"
                     : recipe_.language == Language::il ? "module.spv"
                                                        : "step.obj";
  if (name.starts_with('-')) name.insert(0, "program");
  replace_file(folder_ + name, source.empty() ? "\n" : source);
  return name;
}

/// Returns the option that finds them.
std::string ExtractedStep::write_embedded_headers() const {
  // The folder lies so deep that a name which starts with `..` stays in the copy.
  std::string deep = "embedded";
  for (const EmbeddedHeader& header : recipe_.headers) {
    const auto steps_up = std::ranges::count(split(header.name, "/"), "..");
    while (std::ranges::count(deep, '/') < std::min<ptrdiff_t>(steps_up, 20)) deep += "/in";
  }
  for (const EmbeddedHeader& header : recipe_.headers) {
    const std::string path = place_in_copy(folder_ + "files", deep, header.name);
    make_folders(place_in_copy(folder_ + "files", deep, "."));
    make_folders(folder_of(path));
    if (!exists(path)) replace_file(path, with_copies_named(header.text));  // the first of a name counts
  }
  return recipe_.headers.empty() ? "" : fmt::format("-I {}files/{}", up_, deep);
}

ExtractedStep::ExtractedStep(const CacheFolder& cache, const Recipe& recipe, const std::string& root,
                             const std::string& place)
    : recipe_(recipe), folder_(root + "/" + place) {
  make_folders(folder_);
  if (recipe.step == Step::load) {
    write_source();
    return;
  }
  const auto is_relative = [](const std::string& path) { return !unquoted(path).starts_with('/'); };
  if (std::ranges::any_of(recipe.files, is_relative, &FoundHeader::path) ||
      std::ranges::any_of(include_folders(recipe.options), is_relative)) {
    const Strings names = split(place_in_copy("files", recipe.folder, "."), "/");
    working_folder_ = join(names, "/");
    up_ = join(Strings(names.size(), "../"), "");
  }
  const std::string embedded = write_embedded_headers();
  if (!recipe.files.empty() || !include_folders(recipe.options).empty())
    restore_headers(cache, recipe, folder_ + "files");
  for (const FoundHeader& header : recipe.files) {
    if (header.is_installed()) continue;
    const std::string path = place_in_copy(folder_ + "files", recipe.folder, header.path);
    if (const std::string text = read_file(path), named = with_copies_named(text); named != text)
      replace_file(path, named);
  }
  std::string words;
  for (size_t i = 0; i < recipe.inputs.size(); ++i) {
    const std::string inner = fmt::format("input-{}/", i + 1);
    const ExtractedStep input(cache, recipe.inputs[i], root, place + inner);
    commands_ += input.commands();
    files_.inputs.push_back(input.files());
    words += fmt::format(" {}{}step.obj", up_, inner);
  }
  if (recipe.step != Step::link) {
    const std::string name = write_source();
    words = " " + up_ + name;
    files_.source = place + name;
  }
  for (const SpecializationConstant& constant : recipe.constants)
    words += fmt::format(" --constant={}:{}", constant.id, hex(constant.value));
  const std::string all_options = joined_options(joined_options(embedded, options()),
                                                 has_option(recipe.internal_options, gtpin_option) ? gtpin_option : "");
  files_.step = recipe.step;
  files_.folder = place + working_folder_;
  files_.options = all_options;
  files_.constants = recipe.constants;
  commands_ += fmt::format("(cd {} && \"$clkiln\" build --cmd={}{} -o {}{} \"$@\" -- {})\n",
                           shell_quoted("./" + place + working_folder_), name_of(recipe.step), words, up_,
                           place.empty() ? "repeated.bin" : "step.obj", shell_quoted(before_nul(all_options)));
}

void write_options(const StepFiles& files, const std::string& folder) {
  replace_file(folder + "/options.txt", files.options + "\n");
  for (size_t i = 0; i < files.inputs.size(); ++i)
    write_options(files.inputs[i], fmt::format("{}/input-{}", folder, i + 1));
}

const DriverRow& driver_row_of(const RecordedBuild& build) {
  const auto fact = std::ranges::find(build.key_inputs.facts, Fact::About::driver, &Fact::about);
  for (const DriverRow* row : driver_rows()) {
    if (fact != build.key_inputs.facts.end() && row->name == fact->name) return *row;
  }
  return unknown_driver_row();
}

/// A device's name often holds that of the very machine's processor, so the script asks for the driver.
std::string device_option_for(const RecordedBuild& build) {
  const DriverRow& row = driver_row_of(build);
  const std::string device = build.device();
  if (matches_any(row.offline.absent_names, device) || (row.back_end != nullptr && !contains(device, " ")))
    return "--target=" + device;
  return fmt::format("--device={}", &row == &unknown_driver_row() ? device : row.name);
}

std::string script_for(const RecordedBuild& build, const std::string& commands) {
  Strings variables;
  for (const Fact& fact : build.key_inputs.facts) {
    if (fact.about == Fact::About::variable && is_named_variable(fact.name) && fact.name == safe_file_name(fact.name))
      variables.push_back(fact.name + "=" + fact.value);
  }
  std::string exports;
  for (const std::string& entry : code_variables(driver_row_of(build).environment, variables))
    exports += fmt::format("export {}\n", shell_quoted(before_nul(entry)));
  return fmt::format(R"sh(#!/bin/sh
# Repeats the build, and writes repeated.bin. Arguments go to `clkiln build`, such as --device=NAME or --target=NAME.
set -e
cd "$(dirname "$0")"
clkiln=${{CLKILN:-clkiln}}
[ $# -gt 0 ] || set -- {}
export CLKILN_MODE=off CLKILN_DEBUG=off CLKILN_SOURCE_DIR= CLKILN_ADD_OPTIONS= CLKILN_REMOVE_OPTIONS=
{}{})sh",
                     shell_quoted(before_nul(device_option_for(build))), exports, commands);
}

std::string account_of(const RecordedBuild& build, const Recipe& recipe) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:<13}{}\n", name, printable(value));
  };
  add("application:", build.application);
  add("device:", build.device());
  add("driver:", build.driver());
  add("step:", name_of(recipe.step));
  add("options:", recipe.options);
  add("outcome:", build.state == RecordedBuild::State::unfinished
                      ? "the compiler crashed, was stopped, or is still at it"
                  : build.state == RecordedBuild::State::failed ? "failed"
                                                                : "built");
  add("key:", build.key);
  for (const Fact& fact : build.key_inputs.facts) {
    if (fact.about == Fact::About::variable && !contains(fact.name, " ") && !is_named_variable(fact.name))
      add("not copied:", "the value of " + fact.name);
    if (fact.about == Fact::About::config_file) add("not copied:", "the driver's settings in " + fact.name);
    if (fact.about == Fact::About::header && fact.name.starts_with("system"))
      add("not copied:", "the installed header " + fact.shown);
  }
  return text + (trim(build.log).empty() ? "" : "\nlog:\n" + printable_lines(build.log));
}

}  // namespace

StepFiles extract_recipe(const CacheFolder& cache, const Recipe& recipe, const std::string& folder) {
  return ExtractedStep(cache, recipe, folder, "").files();
}

void extract_build(const RecordedBuild& build, const std::string& folder) {
  if (!build.recipe) fail("the cache has its entry, but not its source");
  const auto status = status_of(folder);
  if (folder.empty() || (status && (!status->is_folder || !list_folder(folder).empty())))
    fail("{}: it must be a new or an empty folder", folder);
  try {
    const ExtractedStep step(build.cache, *build.recipe, folder, "");
    write_options(step.files(), folder);
    replace_file(folder + "/repeat.sh", script_for(build, step.commands()), "", 0777);
    replace_file(folder + "/build.txt", account_of(build, *build.recipe));
    if (build.entry) replace_file(folder + "/original.bin", build.entry->binary);
  } catch (const std::exception&) {
    for (const std::string& name : list_folder(folder)) remove_tree(fmt::format("{}/{}", folder, name));
    if (!status) remove_empty_folder(folder);
    throw;
  }
}

}  // namespace clkiln
