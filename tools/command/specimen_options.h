// The options that `inspect` and `diff` share.
#pragma once

#include "tools/command/subcommand.h"
#include "tools/lib/inspection/specimen.h"

namespace clkiln {

struct SpecimenOptions {
  void declare(CLI::App& app, const std::string& usage);
  /// With the kernels that were asked for, and their assembly if that was.
  std::vector<Specimen> load(const Settings& settings, const std::string& name, const Strings& build_options) const;

  /// A build that is named by one of its kernels stands for that kernel alone.
  bool name_chooses_kernel = false;
  bool json = false;
  bool assembly = false;
  std::string kernel;
  std::string device;
  std::string target;
};

}  // namespace clkiln
