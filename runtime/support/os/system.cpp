#include "runtime/support/os/system.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <set>

#include "runtime/support/os/files.h"

#if defined(__x86_64__) && !__GLIBC_PREREQ(2, 33)
#include <cpuid.h>
#elif defined(__x86_64__)
#define _Bool bool  // NOLINT(bugprone-reserved-identifier): the header is written for C
#include <sys/platform/x86.h>
#endif

namespace clkiln {

std::string variable(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  return value != nullptr ? value : "";
}

bool has_variable(const std::string& name) { return secure_getenv(name.c_str()) != nullptr; }

Strings environment() {
  Strings variables;
  if (getauxval(AT_SECURE) != 0) return variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::string_view variable_name(std::string_view assignment) { return assignment.substr(0, assignment.find('=')); }

std::string value_in(const Strings& variables, std::string_view name) {
  const auto found = std::ranges::find(variables, name, variable_name);
  return found == variables.end() ? "" : found->substr(std::min(found->size(), name.size() + 1));
}

void assign(Strings& variables, std::string_view name, std::string_view value) {
  std::erase_if(variables, [&](const std::string& entry) { return variable_name(entry) == name; });
  if (!value.empty()) variables.push_back(fmt::format("{}={}", name, value));
}

void assign_all(Strings& variables, const Strings& assignments) {
  for (const std::string& entry : assignments)
    assign(variables, variable_name(entry), value_in({entry}, variable_name(entry)));
}

void put_variable(std::string_view assignment) {
  const std::string name(variable_name(assignment));
  setenv(name.c_str(), value_in({std::string(assignment)}, name).c_str(), 1);
}

void remove_variable(std::string_view name) { unsetenv(std::string(name).c_str()); }

void lend_variable(std::string& assignment) { putenv(assignment.data()); }

void restore_first_colon(const char* variable, std::string_view first_name) {
  char* const first = secure_getenv(variable);
  const auto* const end_of_variables =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  const bool came_with_the_process = first > program_invocation_name && first < end_of_variables;
  if (!came_with_the_process || name_of(first) != first_name) return;
  char* const end = first + std::strlen(first);
  const std::string_view next = end + 1 < end_of_variables ? end + 1 : "";
  if (!next.empty() && !contains(next, "=")) *end = ':';
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return replace_all(name.data(), "/", "_");
}

const std::string& machine_life() {
  static const std::string& life = *new std::string([] {
    const File boot = File::open("/proc/sys/kernel/random/boot_id");
    return fmt::format("{} {}", host_name(), boot ? boot.read_at(0, 36) : "");
  }());
  return life;
}

std::string script_name(const std::string& program, const Strings& words) {
  struct Interpreter {
    Names names;
    /// Its options that take the next word, those that end the search, and that which names a module.
    Names with_value;
    Names with_code;
    const char* with_module;
  };
  static constexpr std::initializer_list<Interpreter> interpreters{
      {{"python*", "pypy*"}, {"-W", "-X", "--check-hash-based-pycs"}, {"-c"}, "-m"},
      {{"perl"}, {"-I", "-M", "-m"}, {"-e", "-E"}, ""},
      {{"ruby"}, {"-I", "-r", "-C", "-E"}, {"-e"}, ""},
      {{"node"}, {"-r", "--require", "--import", "--loader"}, {"-e", "-p", "--eval", "--print"}, ""},
      {{"julia"}, {"-t", "-p", "-J", "-L", "-C", "--threads", "--procs", "--sysimage", "--load"}, {"-e", "-E"}, "-m"}};
  const auto* interpreter =
      std::ranges::find_if(interpreters, [&](const auto& one) { return matches_any(one.names, program); });
  for (size_t i = 1; interpreter != interpreters.end() && i < words.size() && words[i] != "-"; ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) return name_of(word);
    // Letters can share one dash. The first that takes a value takes the rest of the word, or else the next.
    const bool is_long = word.starts_with("--");
    for (size_t at = 1; at < (is_long ? 2 : word.size()); ++at) {
      const std::string option = is_long ? word : std::string{'-', word[at]};
      const bool ends_word = is_long || at + 1 == word.size();
      if (matches_any(interpreter->with_code, option)) return program;
      if (option == interpreter->with_module && !ends_word) return word.substr(at + 1);
      if (!matches_any(interpreter->with_value, option)) continue;
      i += ends_word ? 1 : 0;
      break;
    }
  }
  return program;
}

std::string application_name() {
  std::string program = program_invocation_short_name;
  if (script_name(program, {program, "script"}) == program) return program;
  return script_name(program, split(read_file_if_present("/proc/self/cmdline").value_or(""), {"\0", 1}));
}

std::string arm_models_in(std::string_view cpuinfo) {
  std::set<std::string> models;
  std::string model;
  // The text has a paragraph for each of what may be hundreds of cores, so no line is copied.
  for (size_t at = 0; at < cpuinfo.size();) {
    const std::string_view line = cpuinfo.substr(at, cpuinfo.find('\n', at) - at);
    at += line.size() + 1;
    const bool is_part = line.starts_with("CPU part");
    if (!is_part && !line.starts_with("CPU implementer") && !line.starts_with("CPU variant")) continue;
    model += trim(line.substr(line.find(':') + 1));
    if (is_part)
      models.insert(std::exchange(model, {}));
    else
      model += '/';
  }
  return join({models.begin(), models.end()}, " ");
}

#if !defined(__x86_64__)
/// Compilers tune for what this file says. An emulator may show its host's, and then has one kind of core.
static std::string processor_models() {
  std::string models = arm_models_in(read_file_if_present("/proc/cpuinfo").value_or(""));
#if defined(__aarch64__)
  uint64_t identity = 0;
  if (models.empty() && (getauxval(AT_HWCAP) & HWCAP_CPUID) != 0) asm volatile("mrs %0, midr_el1" : "=r"(identity));
  if (identity != 0) models = fmt::format("{:x}", identity);
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0)
    models += fmt::format(" sve {}", prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK);
#endif
  return models;
}
#endif

std::string processor_features() {
#if defined(__x86_64__)
  struct Leaves {
    std::array<unsigned, 4> first, seventh, seventh_more, extended;
  };
#if __GLIBC_PREREQ(2, 33)
  // glibc has these already; the instruction itself costs tens of microseconds in a virtual machine.
  const auto leaf = [](unsigned index) { return std::to_array(__x86_get_cpuid_feature_leaf(index)->cpuid_array); };
  static const Leaves cpu{leaf(CPUID_INDEX_1), leaf(CPUID_INDEX_7), leaf(CPUID_INDEX_7_ECX_1),
                          leaf(CPUID_INDEX_80000001)};
#else
  const auto leaf = [](unsigned number, unsigned part) {
    std::array<unsigned, 4> registers{};
    __get_cpuid_count(number, part, &registers[0], &registers[1], &registers[2], &registers[3]);
    return registers;
  };
  static const Leaves cpu{leaf(1, 0), leaf(7, 0), leaf(7, 1), leaf(0x80000001, 0)};
#endif
  // The other bits of this register announce security mitigations, which come with microcode updates.
  constexpr unsigned instruction_sets = 0x03c0410c;
  return fmt::format("{:x} {:x} {:x} {:x} {:x} {:x} {:x} {:x}", cpu.first[0], cpu.first[2], cpu.first[3],
                     cpu.seventh[1], cpu.seventh[2], cpu.seventh[3] & instruction_sets, cpu.extended[2],
                     cpu.seventh_more[0]);
#else
  static const std::string& features =
      *new std::string(fmt::format("{:x} {:x} {}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2), processor_models()));
  return features;
#endif
}

}  // namespace clkiln
