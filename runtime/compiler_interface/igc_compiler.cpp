#include "runtime/compiler_interface/igc_compiler.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/cache/spool.h"
#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/model/options.h"

namespace clkiln {
namespace {

/// What the driver would answer after building `recipe` itself, where a loaded binary answers otherwise.
void answer_as_built(ProgramAnswers& answers, const Recipe& recipe, const std::string& log, bool succeeded) {
  const cl_program_binary_type type = !succeeded                  ? CL_PROGRAM_BINARY_TYPE_NONE
                                      : recipe.makes_executable() ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                                      : recipe.step == Step::link ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                                  : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  set_answer(answers.build, CL_PROGRAM_BUILD_STATUS,
             Answer::of<cl_build_status>(succeeded ? CL_BUILD_SUCCESS : CL_BUILD_ERROR));
  set_answer(answers.build, CL_PROGRAM_BINARY_TYPE, Answer::of(type));
  set_answer(answers.build, CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(recipe.options));
  set_answer(answers.build, CL_PROGRAM_BUILD_LOG, Answer::of_text(log));
  if (recipe.step == Step::link && !succeeded) set_answer(answers.info, CL_PROGRAM_SOURCE, Answer::of_text(""));
}

}  // namespace

IgcCompiler::IgcCompiler(const Dispatch& cl, const Settings& settings)
    : cl_(cl), settings_(settings), helpers_([&settings] {
        return Command{{worker_path(), "igc"}, worker_environment(CacheFolder(settings.cache_dir))};
      }) {}

IgcReply IgcCompiler::translate(const Order& order, size_t device) {
  IgcRequest request{order.targets.at(device), order.recipe, {}, getpid()};
  for (size_t i = 0; i < order.recipe.inputs.size(); ++i) {
    const Recipe& input = order.recipe.inputs[i];
    if (input.step == Step::load || input.language == Language::il) {
      request.objects.push_back(input.sources.at(input.step == Step::load ? device : 0));
    } else if (i < order.parts.size()) {
      request.objects.push_back(binaries_of(cl_, order.parts[i], {order.devices[device].id}).at(0));
    } else {
      IgcReply part = translate({.recipe = input, .devices = order.devices, .targets = order.targets}, device);
      if (part.binary.empty()) return part;
      request.objects.push_back(std::move(part.binary));
    }
  }
  try {
    Helpers::Patience patience{settings_.igc_timeout, settings_.igc_timeout};
    return unpack<IgcReply>(helpers_.ask(pack(request), patience));
  } catch (const Error& error) {
    return {"", fmt::format("error: IGC {}\n", error.what())};
  }
}

Compiled IgcCompiler::compile(const Order& order) {
  std::vector<IgcReply> replies;
  for (size_t i = 0; i < order.devices.size(); ++i) {
    const bool same = i > 0 && order.devices[i].identity == order.devices[i - 1].identity;
    replies.push_back(same ? replies.back() : translate(order, i));
    if (replies.back().binary.empty()) return failure(order, replies.back().log);
  }
  return load(order, std::move(replies));
}

Compiled IgcCompiler::load(const Order& order, std::vector<IgcReply> replies) const {
  const Recipe& recipe = order.recipe;
  Compiled result{.succeeded = true, .notice = {order.notify}};
  if (order.context != nullptr) {
    std::vector<std::string_view> binaries;
    for (const IgcReply& reply : replies) binaries.emplace_back(reply.binary);
    result.made = load_binaries(cl_, order.context, ids_of(order.devices), binaries);
    if (!result.made) return failure(order, "error: the driver refuses the binary that IGC made\n");
    // A call to a function that nobody defines fails only here.
    if (recipe.makes_executable() &&
        cl_.clBuildProgram(result.made.get(), 0, nullptr, recipe.options_pointer(), nullptr, nullptr) != CL_SUCCESS) {
      const std::string more =
          ask(cl_.clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, result.made.get(), order.devices[0].id).text();
      Compiled failed = failure(order, replies[0].log + (replies[0].log.empty() ? "" : "\n") + more);
      failed.code = CL_INVALID_BINARY;
      return failed;
    }
  }
  for (size_t i = 0; i < replies.size(); ++i) {
    ProgramAnswers answers;
    if (result.made)
      answers = record_answers(cl_, result.made.get(), order.devices[i].id, recipe.makes_executable(),
                               care_for(igc_driver_row(), recipe));
    answer_as_built(answers, recipe, replies[i].log, true);
    result.logs.push_back(replies[i].log);
    result.outputs.push_back({std::move(answers), std::move(replies[i].binary)});
  }
  return result;
}

Compiled IgcCompiler::failure(const Order& order, const std::string& log) const {
  const Step step = order.recipe.step;
  Compiled result{.code = step == Step::build  ? CL_BUILD_PROGRAM_FAILURE
                          : step == Step::link ? CL_LINK_PROGRAM_FAILURE
                                               : CL_COMPILE_PROGRAM_FAILURE,
                  .notice = {order.notify},
                  .logs = Strings(order.devices.size(), log)};
  // A program without code, so that no kernel of an earlier build can be had.
  if (order.context != nullptr) result.made = create_program(cl_, order.context, {}, {.sources = {" "}});
  result.outputs.resize(order.devices.size());
  for (Compiled::Output& output : result.outputs) answer_as_built(output.answers, order.recipe, log, false);
  return result;
}

}  // namespace clkiln
