// The options that `replay` and `test` share.
#pragma once

#include "tools/command/subcommand.h"
#include "tools/lib/replay/capture.h"

namespace clkiln {

struct CommonOptions {
  Strings devices;
  std::string source_tree;
  /// Each is a number, or NAME=number for one output.
  Strings ulp;
  Strings relative;
  Strings absolute;
  Strings ignored;
  bool saves_tolerances = false;
  std::string timeout;

  /// `usual_timeouts` is for the help.
  void declare(CLI::App& app, std::string_view usual_timeouts);
  Duration timeout_or(Duration usual) const;
  /// Gives the capture's arguments these tolerances, and saves them if that is asked for. Returns the names of
  /// outputs that it lacks.
  Strings apply_tolerances_to(Capture& capture) const;
  /// Whether to build the capture's program from a working tree.
  bool takes_tree_for(const Capture& capture) const;
};

}  // namespace clkiln
