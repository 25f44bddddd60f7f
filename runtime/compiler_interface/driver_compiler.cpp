#include "runtime/compiler_interface/driver_compiler.h"

#include <algorithm>

#include "runtime/model/options.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

OwnedProgram from_strings(const Dispatch& cl, cl_context context, const Strings& sources) {
  std::vector<const char*> texts;
  std::vector<size_t> sizes;
  for (const std::string& source : sources) {
    texts.push_back(source.c_str());
    sizes.push_back(source.size());
  }
  return {cl, cl.clCreateProgramWithSource(context, texts.size(), texts.data(), sizes.data(), nullptr)};
}

bool set_constants(const Dispatch& cl, cl_program program, const Recipe& recipe) {
  return std::ranges::all_of(recipe.constants, [&](const SpecializationConstant& constant) {
    return cl.clSetProgramSpecializationConstant(program, constant.id, constant.value.size(), constant.value.data()) ==
           CL_SUCCESS;
  });
}

OwnedProgram from_il(const Dispatch& cl, cl_context context, cl_device_id device, const Recipe& recipe) {
  auto* platform = ask(cl.clGetDeviceInfo, CL_DEVICE_PLATFORM, device).as<cl_platform_id>();
  auto create = cl.clCreateProgramWithIL;
  if (ask(cl.clGetPlatformInfo, CL_PLATFORM_VERSION, platform).text() < "OpenCL 2.1") {  // the table ends before it
    create = reinterpret_cast<decltype(create)>(
        cl.clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
  }
  if (create == nullptr) return {};
  OwnedProgram program(cl, create(context, recipe.sources.at(0).data(), recipe.sources.at(0).size(), nullptr));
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

/// The salt comes last, where it shifts no position in the log, unless the last option would take it for its value.
std::string salted_options(const Recipe& recipe, const DriverRow& row) {
  if (recipe.salt.empty()) return recipe.options;
  const std::string salt = std::string(salt_option) + recipe.salt;
  const std::string salted = joined_options(recipe.options, salt);
  const bool apart = !recipe.options.ends_with('\\') && options_of_words(split(salted, " \t\r\n")).back().text == salt;
  const bool quoted = row.apostrophes_quote && contains(recipe.options, "'");
  return apart && !quoted ? salted : joined_options(salt, recipe.options);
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

cl_build_status build_status(const Dispatch& cl, cl_program program, cl_device_id device) {
  return ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, device).as<cl_build_status>(CL_BUILD_NONE);
}

std::vector<OwnedProgram> DriverCompiler::make_parts(const Order& order) {
  std::vector<OwnedProgram> parts;
  for (const EmbeddedHeader& header : order.recipe.headers)
    parts.push_back(from_strings(cl_, order.context, {header.text}));
  for (const Recipe& input : order.recipe.inputs) {
    if (input.step == Step::load) {
      parts.push_back(create_program(cl_, order.context, ids_of(order.devices), input));
      continue;
    }
    Compiled part = compile({input, order.context, order.devices, order.named});
    if (!part.succeeded) fail("an input of the link does not compile: {}", describe_code(part.code));
    parts.push_back(std::move(part.made));
  }
  return parts;
}

Compiled DriverCompiler::compile(const Order& order) {
  const Recipe& recipe = order.recipe;
  const DriverRow& row = *order.devices.at(0).driver->row;
  Compiled result;
  if (order.program == nullptr && recipe.step != Step::link) {
    result.made = create_program(cl_, order.context, ids_of(order.devices), recipe);
  }
  cl_program program = result.made ? result.made.get() : order.program;
  if (order.program != nullptr) set_constants(cl_, program, recipe);

  std::vector<cl_program> parts = order.parts;
  const std::vector<OwnedProgram> own_parts = parts.empty() ? make_parts(order) : std::vector<OwnedProgram>();
  for (const OwnedProgram& part : own_parts) parts.push_back(part.get());
  std::vector<const char*> names;
  for (const EmbeddedHeader& header : recipe.headers) names.push_back(header.name.c_str());

  std::string extended = salted_options(recipe, row);
  if (has_option(recipe.internal_options, gtpin_option)) extended = joined_options(extended, gtpin_option);
  const char* options = extended == recipe.options ? recipe.options_pointer() : extended.c_str();
  const auto count = static_cast<cl_uint>(order.named.size());
  const cl_device_id* devices = order.named.empty() ? nullptr : order.named.data();
  const Strings earlier_logs = row.log_grows ? logs_of(cl_, program, order.devices) : Strings();
  const AnswerSet before = order.program != nullptr ? build_answers(cl_, program, order.devices[0].id) : AnswerSet();

  const auto call = [&](BuildCallback callback, void* data) {
    if (recipe.step == Step::build) return cl_.clBuildProgram(program, count, devices, options, callback, data);
    const cl_program* list = parts.empty() ? nullptr : parts.data();
    if (recipe.step == Step::compile) {
      return cl_.clCompileProgram(program, count, devices, options, parts.size(), list,
                                  names.empty() ? nullptr : names.data(), callback, data);
    }
    cl_int code = CL_SUCCESS;
    program = cl_.clLinkProgram(order.context, count, devices, options, parts.size(), list, callback, data, &code);
    result.made = OwnedProgram(cl_, program);
    return code;
  };
  // An application that rebuilds at once races the driver's thread, and must not lose more often for our timing.
  const bool may_race = row.holds_finished_kernels && order.program != nullptr && !order.driver_only;
  for (int tries_left = may_race ? 100 : 0;; --tries_left) {
    result.code = call_and_wait(cl_, order.notify, call, result.notice, recipe.step == Step::link);
    if (result.code != CL_INVALID_OPERATION || tries_left == 0) break;
    sleep_microseconds(milliseconds(1));
  }

  result.logs = logs_of(cl_, program, order.devices);
  drop_earlier(result.logs, earlier_logs);
  result.succeeded = result.code == CL_SUCCESS && std::ranges::none_of(order.devices, [&](const Device& device) {
                       return build_status(cl_, program, device.id) == CL_BUILD_ERROR;
                     });
  if (!result.succeeded && order.program != nullptr) {
    const AnswerSet after = build_answers(cl_, program, order.devices[0].id);
    const auto options_in = [](const AnswerSet& set) { return answer_to(set, CL_PROGRAM_BUILD_OPTIONS).text(); };
    result.refused = result.code != CL_SUCCESS && after == before;
    result.kept_options = !extended.empty() && options_in(after) == options_in(before);
  }
  return result;
}

}  // namespace clkiln
