#include "runtime/compiler_interface/driver_compiler.h"

#include <algorithm>
#include <thread>

#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/drivers/asking.h"
#include "runtime/model/options.h"

namespace clkiln {
namespace {

OwnedProgram from_strings(const Dispatch& cl, cl_context context, const SharedStrings& sources) {
  std::vector<const char*> texts;
  std::vector<size_t> sizes;
  for (const std::string& source : sources) {
    texts.push_back(source.c_str());
    sizes.push_back(source.size());
  }
  return {cl, cl.clCreateProgramWithSource(context, texts.size(), texts.data(), sizes.data(), nullptr)};
}

OwnedProgram from_il(const Dispatch& cl, cl_context context, cl_device_id device, const Recipe& recipe) {
  auto* platform = ask(cl.clGetDeviceInfo, CL_DEVICE_PLATFORM, device).as<cl_platform_id>();
  auto create = cl.clCreateProgramWithIL;
  if (ask(cl.clGetPlatformInfo, CL_PLATFORM_VERSION, platform).text() < "OpenCL 2.1") {  // the table ends before it
    create = reinterpret_cast<decltype(create)>(
        cl.clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
  }
  if (create == nullptr) return {};
  OwnedProgram program(cl, create(context, recipe.sources[0].data(), recipe.sources[0].size(), nullptr));
  return program && set_constants(cl, program.get(), recipe) ? std::move(program) : OwnedProgram();
}

Strings logs_of(const Dispatch& cl, cl_program program, const Devices& devices) {
  Strings logs;
  for (const Device& device : devices) {
    logs.push_back(program != nullptr ? ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, program, device.id).text()
                                      : "");
  }
  return logs;
}

/// It comes last, where it shifts no position in the log, unless the last option would take it for its value.
std::string options_with_hidden_macro(const Recipe& recipe, const OptionRules& rules) {
  if (recipe.hidden_macro.empty()) return recipe.options;
  const std::string macro = std::string(hidden_macro_option) + recipe.hidden_macro;
  const std::string at_end = joined_options(recipe.options, macro);
  const bool apart = !recipe.options.ends_with('\\') && options_of_words(split(at_end, " \t\r\n")).back().text == macro;
  const bool quoted = rules.apostrophes_quote && contains(recipe.options, "'");
  return apart && !quoted ? at_end : joined_options(macro, recipe.options);
}

void drop_earlier(Strings& logs, const Strings& earlier) {
  for (size_t i = 0; i < earlier.size(); ++i) {
    if (!earlier[i].empty() && logs[i].starts_with(earlier[i])) logs[i].erase(0, earlier[i].size() + 1);
  }
}

}  // namespace

OwnedProgram load_binaries(const Dispatch& cl, cl_context context, const DeviceIds& devices,
                           const std::vector<std::string_view>& binaries) {
  if (binaries.size() != devices.size()) return {};
  std::vector<const unsigned char*> bytes;
  std::vector<size_t> sizes;
  for (const std::string_view binary : binaries) {
    bytes.push_back(reinterpret_cast<const unsigned char*>(binary.data()));
    sizes.push_back(binary.size());
  }
  return {cl, cl.clCreateProgramWithBinary(context, devices.size(), devices.data(), sizes.data(), bytes.data(), nullptr,
                                           nullptr)};
}

OwnedProgram create_program(const Dispatch& cl, cl_context context, const DeviceIds& devices, const Recipe& recipe) {
  OwnedProgram program = recipe.language == Language::opencl_c ? from_strings(cl, context, recipe.sources)
                         : recipe.language == Language::il
                             ? from_il(cl, context, devices.at(0), recipe)
                             : load_binaries(cl, context, devices, {recipe.sources.begin(), recipe.sources.end()});
  if (!program)
    fail("the driver does not accept this {}", recipe.language == Language::opencl_c ? "source" : "kind of input");
  return program;
}

bool set_constants(const Dispatch& cl, cl_program program, const Recipe& recipe) {
  return std::ranges::all_of(recipe.constants, [&](const SpecializationConstant& constant) {
    return cl.clSetProgramSpecializationConstant(program, constant.id, constant.value.size(), constant.value.data()) ==
           CL_SUCCESS;
  });
}

cl_build_status build_status(const Dispatch& cl, cl_program program, cl_device_id device) {
  return ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, device).as<cl_build_status>(CL_BUILD_NONE);
}

std::vector<cl_program> DriverCompiler::parts_of(const BuildRequest& request, std::vector<OwnedProgram>& own,
                                                 std::string& why_inexact) {
  std::vector<cl_program> parts = request->headers;
  for (const LinkInput& input : request->inputs) {
    cl_program real = input.really_compiled ? input.really_compiled() : input.code;
    if (real == nullptr) why_inexact = "the headers of an input have changed since it was compiled";
    parts.push_back(real != nullptr ? real : input.code);
  }
  if (!parts.empty()) return parts;
  for (const EmbeddedHeader& header : request->recipe.headers)
    own.push_back(from_strings(cl_, request->context, {header.text}));
  for (const Recipe& input : request->recipe.inputs) {
    if (input.step == Step::load) {
      own.push_back(create_program(cl_, request->context, ids_of(request->devices), input));
      continue;
    }
    BuildResult part = compile(BuildRequest({input, request->context, request->devices, request->named}));
    if (!part.succeeded) fail("an input of the link does not compile: {}", describe_code(part.code));
    own.push_back(std::move(part.made));
  }
  std::ranges::transform(own, std::back_inserter(parts), &OwnedProgram::get);
  return parts;
}

void DriverCompiler::note_hit(const BuildRequest& request, cl_program twin) {
  // The step would have fixed the driver's variables. Loading an object does not, but a call that is refused does.
  if (request.row().environment.keeps_first_values && twin != nullptr && !request->recipe.makes_executable())
    cl_.clBuildProgram(twin, 1, nullptr, nullptr, nullptr, nullptr);
  if (request.row().options.warning_options_last && has_option(request->recipe.options, "-w")) has_missed_w_ = true;
}

/// A build that has warnings must not fail under a lasting -Werror, where the bare driver would have had -w too.
void DriverCompiler::make_up_for_warning_options(const BuildRequest& request) {
  if (has_option(request->recipe.options, "-Werror")) has_had_werror_ = true;
  if (!has_had_werror_ || !has_missed_w_.exchange(false)) return;
  const OwnedProgram empty = from_strings(cl_, request->context, {"\n"});
  cl_.clCompileProgram(empty.get(), 0, nullptr, "-w", 0, nullptr, nullptr, nullptr, nullptr);
}

BuildResult DriverCompiler::compile(const BuildRequest& request) {
  if (request.row().options.warning_options_last) make_up_for_warning_options(request);
  const Recipe& recipe = request->recipe;
  const DriverRow& row = request.row();
  BuildResult result{recipe, request->devices};
  if (request->program == nullptr && recipe.step != Step::link) {
    result.made = create_program(cl_, request->context, ids_of(request->devices), recipe);
  }
  cl_program program = result.made ? result.made.get() : request->program;
  if (request->program != nullptr) set_constants(cl_, program, recipe);

  std::vector<OwnedProgram> own_parts;
  const std::vector<cl_program> parts = parts_of(request, own_parts, result.why_inexact);
  std::vector<const char*> names;
  for (const EmbeddedHeader& header : recipe.headers) names.push_back(header.name.c_str());

  std::string extended = options_with_hidden_macro(recipe, row.options);
  for (const Option& option : parse_options(recipe.internal_options)) {
    if (matches_any(row.options.internal_options, option.flag)) extended = joined_options(extended, option.text);
  }
  const char* options = extended == recipe.options ? recipe.options_pointer() : extended.c_str();
  const auto count = static_cast<cl_uint>(request->named.size());
  const cl_device_id* devices = request->named.empty() ? nullptr : request->named.data();
  const Strings earlier_logs = row.rebuilds.log_grows ? logs_of(cl_, program, request->devices) : Strings();
  const AnswerSet before =
      request->program != nullptr ? build_answers(cl_, program, request->devices[0].id) : AnswerSet();

  const auto call = [&](BuildCallback callback, void* data) {
    if (recipe.step == Step::build) return cl_.clBuildProgram(program, count, devices, options, callback, data);
    const cl_program* list = parts.empty() ? nullptr : parts.data();
    if (recipe.step == Step::compile) {
      return cl_.clCompileProgram(program, count, devices, options, parts.size(), list,
                                  names.empty() ? nullptr : names.data(), callback, data);
    }
    cl_int code = CL_SUCCESS;
    program = cl_.clLinkProgram(request->context, count, devices, options, parts.size(), list, callback, data, &code);
    result.made = OwnedProgram(cl_, program);
    return code;
  };
  // An application that rebuilds at once races the driver's thread, and must not lose more often for our timing.
  const bool may_race =
      row.rebuilds.holds_finished_kernels && request->program != nullptr && !request.call().driver_only;
  for (int tries_left = may_race ? 100 : 0;; --tries_left) {
    result.code = result.callback.call_and_wait(
        request.call().has_callback, call, recipe.step == Step::link ? &cl_ : nullptr, request.call().on_early_return);
    if (result.code != CL_INVALID_OPERATION || tries_left == 0) break;
    std::this_thread::sleep_for(1ms);
  }

  result.logs = logs_of(cl_, program, request->devices);
  drop_earlier(result.logs, earlier_logs);
  result.succeeded = result.code == CL_SUCCESS && std::ranges::none_of(request->devices, [&](const Device& device) {
                       return build_status(cl_, program, device.id) == CL_BUILD_ERROR;
                     });
  if (result.succeeded && !recipe.layers_below.empty() && !driver_has_built_as_given(request, program, extended))
    result.why_inexact = "a layer below clkiln may change it";
  if (!result.succeeded && request->program != nullptr) {
    const AnswerSet after = build_answers(cl_, program, request->devices[0].id);
    const auto options_in = [](const AnswerSet& set) { return answer_to(set, CL_PROGRAM_BUILD_OPTIONS).text(); };
    result.refused = result.code != CL_SUCCESS && after == before;
    result.kept_options = !extended.empty() && options_in(after) == options_in(before);
  }
  return result;
}

}  // namespace clkiln
