#include "runtime/compiler_interface/what_arrived.h"

#include <algorithm>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/reported_options.h"

namespace clkiln {
namespace {

const Dispatch& driver_behind(cl_program program) { return **reinterpret_cast<const Dispatch* const*>(program); }

bool holds_source(cl_program program, std::string_view text) {
  return ask(driver_behind(program).clGetProgramInfo, CL_PROGRAM_SOURCE, program).text() == before_nul(text);
}

bool holds_text_of(cl_program program, const Recipe& recipe) {
  if (recipe.step == Step::link || recipe.language == Language::binary) return true;
  if (recipe.language == Language::il)
    return ask(driver_behind(program).clGetProgramInfo, CL_PROGRAM_IL, program).bytes == recipe.sources[0];
  std::string text;
  for (const std::string& source : recipe.sources) text += before_nul(source);
  return holds_source(program, text);
}

Strings words_that_arrived(cl_program program, const Device& device) {
  const auto query = driver_behind(program).clGetProgramBuildInfo;
  return split(ask(query, CL_PROGRAM_BUILD_OPTIONS, program, device.id).text(), " ");
}

}  // namespace

bool driver_has_texts_as_given(const BuildRequest& request) {
  for (size_t i = 0; i < request->headers.size(); ++i) {
    if (!holds_source(request->headers[i], request->recipe.headers[i].text)) return false;
  }
  return request->program == nullptr || holds_text_of(request->program, request->recipe);
}

bool driver_has_built_as_given(const BuildRequest& request, cl_program program, const std::string& options) {
  const Strings given = words_as_reported(request.row(), options);
  return holds_text_of(program, request->recipe) && std::ranges::all_of(request->devices, [&](const Device& device) {
           return build_status(driver_behind(program), program, device.id) == CL_BUILD_SUCCESS &&
                  words_that_arrived(program, device) == given;
         });
}

bool driver_has_loaded_as_given(const BuildRequest& request, cl_program twin) {
  const Recipe& recipe = request->recipe;
  const Strings known = words_as_reported(request.row(), joined_options(recipe.options, recipe.input_options()));
  return std::ranges::all_of(words_that_arrived(twin, request->devices[0]), [&](const std::string& word) {
    return word.starts_with(hidden_macro_option) || std::ranges::count(known, word) > 0;
  });
}

}  // namespace clkiln
