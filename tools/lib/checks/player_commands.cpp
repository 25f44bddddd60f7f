// The commands that a script may hold.
#include <algorithm>

#include "runtime/model/options.h"
#include "runtime/model/sample_il.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/command_words.h"
#include "tools/lib/checks/observations.h"
#include "tools/lib/checks/player.h"

namespace clkiln {
namespace {

using namespace script_words;

std::string il_of(const Strings& words) { return words.size() > 1 ? read_file(words[1]) : sample_il(); }

}  // namespace

const std::map<std::string, Player::Command>& Player::commands() {
  using Text = std::string;
  static const std::map<std::string, Command> table{
      {"context",
       {1,
        [](Player& p, Words a) {
          const size_t count = std::clamp<size_t>(number(a, 0), 1, p.all_devices_.size());
          return p.start_over({p.all_devices_.begin(), p.all_devices_.begin() + count});
        }}},
      {"sub-devices", {1, [](Player& p, Words a) { return p.split_device(number(a, 0)); }}},
      {"devices",
       {0,
        [](Player& p, Words a) {
          p.listed_.clear();
          for (size_t i = 0; i < a.size(); ++i) p.listed_.push_back(p.devices_[number(a, i) % p.devices_.size()]);
          return Text();
        }}},
      {"callbacks",
       {0,
        [](Player& p, Words a) {
          p.with_callback_ = number(a, 0) != 0;
          return Text();
        }}},
      {"any-order",
       {0,
        [](Player& p, Words) {
          p.any_order_ = true;
          return Text();
        }}},
      {"by-address", {0, [](Player& p, Words) { return p.take_functions_by_address(); }}},
      {"write", {2, [](Player&, Words a) { return write_file(a[0], a[1]); }}},
      {"remove",
       {1,
        [](Player&, Words a) {
          remove_file(local_path(a[0]));
          return Text();
        }}},
      {"setenv",
       {2,
        [](Player&, Words a) {
          put_variable(a[0] + "=" + a[1]);
          return Text();
        }}},

      {"source",
       {2,
        [](Player& p, Words a) {
          return p.keep(a[0], p.from_source({a.begin() + 1, a.end()}));
        }}},
      {"file", {2, [](Player& p, Words a) { return p.keep(a[0], p.from_source({read_file(a[1])})); }}},
      {"il",
       {1,
        [](Player& p, Words a) {
          if (ask(p.cl_.clGetDeviceInfo, CL_DEVICE_IL_VERSION, p.devices_[0]).text().empty()) throw Absent();
          return p.keep(a[0], p.cl_.clCreateProgramWithIL(p.context_, il_of(a).data(), il_of(a).size(), nullptr));
        }}},
      {"il-khr",
       {1,
        [](Player& p, Words a) {
          auto* create = reinterpret_cast<decltype(&clCreateProgramWithIL)>(p.address_of("clCreateProgramWithILKHR"));
          if (create == nullptr) throw Absent();
          return p.keep(a[0], create(p.context_, il_of(a).data(), il_of(a).size(), nullptr));
        }}},
      {"load", {2, [](Player& p, Words a) { return p.load(a); }}},
      {"constant",
       {3,
        [](Player& p, Words a) {
          const cl_uint value = number(a, 2);
          return code_line(
              p.cl_.clSetProgramSpecializationConstant(p.program(a[0]).handle, number(a, 1), sizeof value, &value));
        }}},

      {"build",
       {2,
        [](Player& p, Words a) {
          cl_program subject = p.program(a[0]).handle;
          return p.step(
              [&](auto count, auto list, auto callback, auto data) {
                return p.cl_.clBuildProgram(subject, count, list, options_of(a[1]), callback, data);
              },
              subject);
        }}},
      {"build-wrongly",
       {1,
        [](Player& p, Words a) {
          cl_program subject = p.program(a[0]).handle;
          const cl_int without_list = p.cl_.clBuildProgram(subject, 1, nullptr, "", nullptr, nullptr);
          return code_line(without_list) + code_line(p.cl_.clBuildProgram(subject, 0, nullptr, "", nullptr, &p));
        }}},
      {"build-at-once", {2, [](Player& p, Words a) { return p.build_at_once(a); }}},
      {"compile", {2, [](Player& p, Words a) { return p.compile(a); }}},
      {"link", {3, [](Player& p, Words a) { return p.link(a); }}},

      {"queries",
       {1,
        [](Player& p, Words a) { return program_queries(p.cl_, p.program(a[0]).handle, p.devices_, p.any_order_); }}},
      {"context-queries",
       {0,
        [](Player& p, Words) {
          return "context references " + shown(ask(p.cl_.clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT, p.context_)) +
                 "\n";
        }}},
      {"save", {2, [](Player& p, Words a) { return p.save(a); }}},
      {"code", {1, [](Player& p, Words a) { return p.code_of(p.program(a[0]).handle); }}},
      {"all-kernels", {1, [](Player& p, Words a) { return p.all_kernels(p.program(a[0]).handle); }}},
      {"run", {1, [](Player& p, Words a) { return p.run(p.program(a[0]).handle, number(a, 1), number(a, 2)); }}},
      {"run-everywhere", {1, [](Player& p, Words a) { return p.run_everywhere(p.program(a[0]).handle); }}},
      {"run-binaries", {1, [](Player& p, Words a) { return p.run_binaries(p.program(a[0]).handle); }}},
      {"result", {2, [](Player& p, Words a) { return p.result_of(a[0], a[1]); }}},
      {"global", {3, [](Player& p, Words a) { return p.write_global(a); }}},
      {"retain",
       {1,
        [](Player& p, Words a) {
          HeldProgram& held = p.program(a[0]);
          const cl_int code = p.cl_.clRetainProgram(held.handle);
          held.references += code == CL_SUCCESS ? 1 : 0;
          return code_line(code);
        }}},
      {"release",
       {1,
        [](Player& p, Words a) {
          HeldProgram& held = p.program(a[0]);
          if (held.references == 0) throw Absent();
          --held.references;
          return code_line(p.cl_.clReleaseProgram(held.handle));
        }}},

      {"kernel",
       {2,
        [](Player& p, Words a) {
          cl_int code = CL_SUCCESS;
          cl_program owner = p.program(a[1]).handle;
          cl_kernel made = p.cl_.clCreateKernel(owner, "k", &code);
          return p.keep(a[0], made, owner, code);
        }}},
      {"clone",
       {2,
        [](Player& p, Words a) {
          if (ask(p.cl_.clGetDeviceInfo, CL_DEVICE_VERSION, p.devices_[0]).text() < "OpenCL 2.1") throw Absent();
          cl_int code = CL_SUCCESS;
          const HeldKernel original = p.kernel(a[1]);
          cl_kernel made = p.cl_.clCloneKernel(original.handle, &code);
          return p.keep(a[0], made, original.owner, code);
        }}},
      {"local-argument",
       {3,
        [](Player& p, Words a) {
          return code_line(p.cl_.clSetKernelArg(p.kernel(a[0]).handle, number(a, 1), number(a, 2), nullptr));
        }}},
      {"kernel-queries",
       {1,
        [](Player& p, Words a) {
          return kernel_queries(p.cl_, p.kernel(a[0]).handle, p.kernel(a[0]).owner, p.first_device());
        }}},
      {"launch", {1, [](Player& p, Words a) { return p.launch_and_settle(p.kernel(a[0]).handle, p.first_device()); }}},
      {"launch-together", {2, [](Player& p, Words a) { return p.launch_together(a); }}},
      {"retain-kernel",
       {1,
        [](Player& p, Words a) {
          HeldKernel& held = p.kernel(a[0]);
          ++held.references;
          return code_line(p.cl_.clRetainKernel(held.handle));
        }}},
      {"release-kernel",
       {1,
        [](Player& p, Words a) {
          HeldKernel& held = p.kernel(a[0]);
          --held.references;
          return code_line(p.cl_.clReleaseKernel(held.handle));
        }}},
  };
  return table;
}

void Player::check(const Strings& command) {
  const auto found = commands().find(command.at(0));
  if (found == commands().end()) fail("there is no command {}", command[0]);
  if (command.size() <= found->second.arguments) fail("{} needs {} arguments", command[0], found->second.arguments);
}

std::string Player::play(const Strings& command) {
  check(command);
  const auto asks_for_debugging = [](const std::string& word) { return has_option(word, "-g"); };
  if (matches_any({"build*", "compile"}, command[0]) && std::ranges::any_of(command, asks_for_debugging))
    shows_code_ = false;
  try {
    return commands().at(command[0]).play(*this, {command.begin() + 1, command.end()});
  } catch (const Absent&) {
    return "absent\n";
  }
}

}  // namespace clkiln
