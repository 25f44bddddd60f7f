#include "tools/lib/replay/variant.h"

#include <algorithm>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/model/intermediate.h"
#include "tools/lib/offline/harmless_recipe.h"
#include "tools/lib/offline/inputs.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/replay/tuned_macros.h"

namespace clkiln {
namespace {

void take_source(const std::string& path, Recipe& recipe) {
  const std::string bytes = read_input(path);
  if (is_utf16(bytes)) fail("{}: it is UTF-16; save it as UTF-8", path);
  recipe.language = is_spirv(bytes) ? Language::il : Language::opencl_c;
  recipe.sources = {is_spirv(bytes) ? bytes : with_lines_of_file(bytes, path)};
  if (!is_spirv(bytes)) recipe.constants.clear();
}

Recipe recipe_in(const Capture& capture, const std::string& working_copy, const StepFiles& files) {
  const Capture place{working_copy.empty() ? capture.folder : working_copy};
  Recipe recipe{.step = files.step,
                .constants = files.constants,
                .options = files.options,
                .folder = place.path_of(files.folder)};
  for (const StepFiles& input : files.inputs) recipe.inputs.push_back(recipe_in(capture, working_copy, input));
  if (files.step == Step::link) return recipe;
  if (!working_copy.empty() && std::ranges::count(capture.texts_from_tree, files.source, &TreeText::name) > 0)
    recipe.sources = {read_file(place.path_of(files.source))};
  else
    take_source(capture.path_of(files.source), recipe);
  if (const std::string added = place.path_of(folder_of_added_headers); exists(added))
    recipe.options = joined_options(recipe.options, "-I " + way_between(recipe.folder, added));
  return recipe;
}

void add_steps_with_source(Recipe& recipe, std::vector<Recipe*>& sources) {
  if (recipe.step != Step::link) sources.push_back(&recipe);
  for (Recipe& input : recipe.inputs) add_steps_with_source(input, sources);
}

/// Of a link's inputs, the first that names the kernel, and otherwise the first.
Recipe& step_with_kernel(Recipe& whole, const std::string& kernel) {
  std::vector<Recipe*> sources;
  add_steps_with_source(whole, sources);
  const auto names_it = [&](const Recipe* step) {
    const std::string text = step->text();
    return std::ranges::count(split(text.substr(text.find('\n') + 1), " \t\r\n("), kernel) > 0 &&
           contains(lower_case(text), "kernel");
  };
  const auto found = std::ranges::find_if(sources, names_it);
  return found != sources.end() ? **found : *sources.at(0);
}

void remove_macro(const std::string& name, Recipe& recipe) {
  recipe.options = without_options(recipe.options, "-D" + name);
  if (recipe.step != Step::link && recipe.language == Language::opencl_c)
    recipe.sources = {without_definitions_of(name, recipe.text())};
}

void add_options(Recipe& recipe, const std::vector<Option>& options) {
  for (const Option& option : options) {
    if (option.flag == "-D") remove_macro(option.value.substr(0, option.value.find('=')), recipe);
    if (step_accepts(recipe, option)) recipe.options = joined_options(recipe.options, option.text);
  }
  for (Recipe& input : recipe.inputs) add_options(input, options);
}

}  // namespace

std::string with_lines_of_file(const std::string& text, const std::string& path) {
  std::string named = named_source(text, path);
  const size_t second_line = named.find('\n') + 1;
  if (contains(text, "__LINE__")) return named;
  return named.substr(0, second_line) + without_line_directives(named.substr(second_line));
}

const ChangedArgument* Variant::change_of(size_t index) const {
  const auto found = std::ranges::find(arguments, index, &ChangedArgument::index);
  return found != arguments.end() ? &*found : nullptr;
}

uint64_t Variant::size_of_local_memory(const Capture& capture, size_t index) const {
  const ChangedArgument* change = change_of(index);
  return change != nullptr ? change->size : capture.arguments[index].size;
}

Recipe recipe_of(const Capture& capture, const Variant& variant) {
  Recipe recipe = recipe_in(capture, variant.program, capture.program);
  try {
    make_harmless(recipe);
  } catch (const Error& error) {
    fail("{}: {}; take it out there, and give it with --options if you trust it",
         path_from(capture.folder, launch_file), error.what());
  }
  Recipe& step = step_with_kernel(recipe, capture.kernel);
  if (!variant.source.empty()) take_source(variant.source, step);
  if (!variant.appendix.empty() && step.language == Language::opencl_c) step.sources = {step.text() + variant.appendix};
  add_options(recipe, parse_options(variant.options));
  return recipe;
}

OwnedProgram build_steps(const Dispatch& cl, cl_context context, cl_device_id device, const Recipe& recipe) {
  std::vector<OwnedProgram> inputs;
  std::vector<cl_program> handles;
  for (const Recipe& input : recipe.inputs)
    handles.push_back(inputs.emplace_back(build_steps(cl, context, device, input)).get());
  enter_folder(recipe.folder);
  const char* options = recipe.options.c_str();
  cl_int code = CL_SUCCESS;
  OwnedProgram program = recipe.step == Step::link
                             ? OwnedProgram(cl, cl.clLinkProgram(context, 1, &device, options, handles.size(),
                                                                 handles.data(), nullptr, nullptr, &code))
                             : create_program(cl, context, {device}, recipe);
  if (recipe.step == Step::build) code = cl.clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr);
  if (recipe.step == Step::compile)
    code = cl.clCompileProgram(program.get(), 1, &device, options, 0, nullptr, nullptr, nullptr, nullptr);
  if (code == CL_SUCCESS) return program;
  const std::string log =
      program ? ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, program.get(), device).text() : "";
  throw BuildFailure(trim(log).empty() ? describe_code(code) : std::string(trim(log)));
}

}  // namespace clkiln
