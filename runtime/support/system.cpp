#include "runtime/support/system.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/support/files.h"

#if defined(__x86_64__)
#define _Bool bool  // NOLINT(bugprone-reserved-identifier): the header is written for C
#include <sys/platform/x86.h>
#endif

namespace clkiln {

std::string variable(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  return value != nullptr ? value : "";
}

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

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return replace_all(name.data(), "/", "_");
}

std::string application_name() {
  std::string name = program_invocation_short_name;
  if (!matches_any("python* pypy* perl ruby node julia", name)) return name;
  const Strings words = split(read_file_if_present("/proc/self/cmdline").value_or(""), {"\0", 1});
  for (size_t i = 1; i < words.size() && words[i] != "-c" && words[i] != "-e"; ++i) {
    if (!words[i].starts_with('-')) return name_of(words[i]);
  }
  return name;
}

std::string processor_features() {
#if defined(__x86_64__)
  // glibc has these already; the instruction itself costs tens of microseconds in a virtual machine.
  const auto leaf = [](unsigned index) { return __x86_get_cpuid_feature_leaf(index)->cpuid_array; };
  // The other bits of this register announce security mitigations, which come with microcode updates.
  constexpr unsigned instruction_sets = 0x03c0410c;
  return fmt::format("{:x} {:x} {:x} {:x} {:x} {:x} {:x} {:x}", leaf(CPUID_INDEX_1)[0], leaf(CPUID_INDEX_1)[2],
                     leaf(CPUID_INDEX_1)[3], leaf(CPUID_INDEX_7)[1], leaf(CPUID_INDEX_7)[2],
                     leaf(CPUID_INDEX_7)[3] & instruction_sets, leaf(CPUID_INDEX_80000001)[2],
                     leaf(CPUID_INDEX_7_ECX_1)[0]);
#else
  return fmt::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#endif
}

}  // namespace clkiln
