#include "runtime/compiler_interface/helper_compiler.h"

#include "runtime/cache/worker_process.h"
#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/asking.h"
#include "runtime/support/os/this_process.h"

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

CompileReply HelperCompiler::send(const CompileRequest& question) {
  const VendorCompiler& compiler = *row_of_back_end(question.target).back_end;
  const std::string kind = compiler.kind_of_process(question.target, question.recipe);
  if (here_ != nullptr) {
    static const std::string kind_of_this_process = kind;
    if (kind == kind_of_this_process) return here_(question);
  }
  try {
    Patience patience{settings_.igc_timeout, settings_.igc_timeout};
    const auto command = [&] {
      return Command{{worker_path(), "compile"}, worker_environment(CacheFolder(settings_.cache_dir))};
    };
    return unpack<CompileReply>(helpers_.ask(kind, command, pack(question), patience));
  } catch (const Error& error) {
    // The driver has the same compiler, so it would take the application with it.
    if (dynamic_cast<const OutOfPatience*>(&error) != nullptr || contains(error.what(), compiler_crash_words))
      return {.log = fmt::format("error: {} {}\n", compiler.name, error.what()), .has_crashed = true};
    fail("{} {}", compiler.name, error.what());
  }
}

CompileReply HelperCompiler::translate(const BuildRequest& request, size_t device) {
  CompileRequest question{request->targets.at(device), request->recipe, {}, this_process()};
  if (!request->back_end_inputs.empty()) {
    question.back_end_inputs = request->back_end_inputs[device];
    question.caches = settings_.cache_roots();
  }
  for (size_t i = 0; i < request->recipe.inputs.size(); ++i) {
    const Recipe& input = request->recipe.inputs[i];
    if (input.step == Step::load || input.language == Language::il) {
      question.objects.push_back(input.sources[input.step == Step::load ? device : 0]);
    } else if (i < request->inputs.size()) {  // a loaded object links as well as a fresh one
      question.objects.push_back(binaries_of(cl_, request->inputs[i].code, {request->devices[device].id}).at(0));
    } else {
      CompileReply part =
          translate(BuildRequest({.recipe = input, .devices = request->devices, .targets = request->targets}), device);
      if (part.binary.empty()) return part;
      question.objects.push_back(std::move(part.binary));
    }
  }
  CompileReply reply = send(question);
  if (!reply.trouble.empty()) fail("{}", reply.trouble);
  return reply;
}

BuildResult HelperCompiler::compile(const BuildRequest& request) {
  std::vector<CompileReply> replies;
  Duration processor_time{};
  for (size_t i = 0; i < request->devices.size(); ++i) {
    const bool same = i > 0 && request->devices[i].identity == request->devices[i - 1].identity;
    replies.push_back(same ? replies.back() : translate(request, i));
    const CompileReply& reply = replies.back();
    if (reply.binary.empty()) {
      BuildResult failed = failed_step(cl_, request, reply.log);
      failed.compiler_has_crashed = reply.has_crashed;
      return failed;
    }
    if (!same) processor_time += reply.processor_time;
  }
  BuildResult result = load(request, std::move(replies));
  result.processor_time = processor_time;
  return result;
}

BuildResult HelperCompiler::load(const BuildRequest& request, std::vector<CompileReply> replies) const {
  const Recipe& recipe = request->recipe;
  BuildResult result{.recipe = recipe,
                     .devices = request->devices,
                     .succeeded = true,
                     .loaded = true,
                     .callback = CallbackState(request.call().has_callback)};
  if (request->context != nullptr) {
    std::vector<std::string_view> binaries;
    for (const CompileReply& reply : replies)
      binaries.emplace_back(reply.machine_code.empty() ? reply.binary : reply.machine_code);
    result.made = load_binaries(cl_, request->context, ids_of(request->devices), binaries);
    if (!result.made) fail("the driver refuses the binary that {} made", request.row().back_end->name);
    // A call to a function that nobody defines fails only here.
    if (recipe.makes_executable() &&
        cl_.clBuildProgram(result.made.get(), 0, nullptr, recipe.options_pointer(), nullptr, nullptr) != CL_SUCCESS) {
      const std::string more =
          ask(cl_.clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, result.made.get(), request->devices[0].id).text();
      BuildResult failed = failed_step(cl_, request, replies[0].log + (replies[0].log.empty() ? "" : "\n") + more);
      failed.code = CL_INVALID_BINARY;
      return failed;
    }
  }
  for (size_t i = 0; i < replies.size(); ++i) {
    ProgramAnswers answers;
    if (result.made)
      answers = record_answers(cl_, result.made.get(), request->devices[i].id, recipe.makes_executable(),
                               care_for(request.row().hazards, recipe));
    answer_as_built(answers, recipe, replies[i].log, true);
    result.logs.push_back(replies[i].log);
    result.records.push_back(std::make_shared<Entry>(Entry{.options = recipe.options,
                                                           .answers = std::move(answers),
                                                           .binary = std::move(replies[i].binary),
                                                           .back_end_key = replies[i].back_end_key,
                                                           .back_end_log = replies[i].back_end_log,
                                                           .machine_code = std::move(replies[i].machine_code)}));
    if (replies[i].was_cut_off) result.was_cut_off = true;
  }
  return result;
}

BuildResult failed_step(const Dispatch& cl, const BuildRequest& request, const std::string& log) {
  const Step step = request->recipe.step;
  Entry record{.options = request->recipe.options};
  answer_as_built(record.answers, request->recipe, log, false);
  return {.recipe = request->recipe,
          .devices = request->devices,
          .code = step == Step::build  ? CL_BUILD_PROGRAM_FAILURE
                  : step == Step::link ? CL_LINK_PROGRAM_FAILURE
                                       : CL_COMPILE_PROGRAM_FAILURE,
          .logs = Strings(request->devices.size(), log),
          // A program without code, so that no kernel of an earlier build can be had.
          .made = request->context != nullptr ? create_program(cl, request->context, {}, {.sources = {" "}})
                                              : OwnedProgram(),
          .records = std::vector<Record>(request->devices.size(), std::make_shared<Entry>(std::move(record))),
          .callback = CallbackState(request.call().has_callback)};
}

}  // namespace clkiln
