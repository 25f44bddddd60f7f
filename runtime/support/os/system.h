// What the process can learn about itself and its machine.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Empty if unset, and in a set-uid process.
std::string variable(const std::string& name);
/// Even if it is empty.
bool has_variable(const std::string& name);
/// `NAME=value` strings; none in a set-uid process.
Strings environment();
std::string_view variable_name(std::string_view assignment);
std::string value_in(const Strings& variables, std::string_view name);
/// Gives `name` a value in `variables`, or removes it if `value` is empty.
void assign(Strings& variables, std::string_view name, std::string_view value);
/// The same for each of `assignments`, which are `NAME=value` strings.
void assign_all(Strings& variables, const Strings& assignments);

// These change the process's own variables, which only a process of ours may do.
void put_variable(std::string_view assignment);
void remove_variable(std::string_view name);
/// The environment takes `assignment` itself, so that a change to its text changes the variable.
void lend_variable(std::string& assignment);

/// ocl-icd ends each name in a list by overwriting its colon, so children inherit only the first. If that is a file
/// called `first_name`, this puts the colon after it back.
void restore_first_colon(const char* variable, std::string_view first_name);

std::string host_name();
/// It changes when the machine starts anew, and with a container's host name.
const std::string& machine_life();
/// The script or module that the command line `words` gives to `program`, if that is an interpreter, and else
/// `program`.
std::string script_name(const std::string& program, const Strings& words);
/// The program's name, or for an interpreter the script's.
std::string application_name();
/// The maker, variant and part of each kind of core in the text of /proc/cpuinfo, once and sorted.
std::string arm_models_in(std::string_view cpuinfo);
/// The instruction sets and model of the processor, and nothing that differs between its cores.
std::string processor_features();

}  // namespace clkiln
