// The variables that put an application under the layer.
#pragma once

#include "runtime/support/settings.h"

namespace clkiln {

std::string layer_path();

/// Whether the loader in this file knows of layers at all.
bool honours_layers(const std::string& loader);
/// Whether it also takes layers from the files in /etc/OpenCL/layers.
bool reads_lists_of_layers(const std::string& loader);
/// The libraries that .lay files name, if the loader in this file reads them.
Strings system_wide_layers(const std::string& loader);

/// `NAME=value` strings. Layers that are already set stay, above ours, so that we see what they make of a build. Where
/// the first loader on the path ignores layers, a folder of links to one that honours them comes first.
Strings layer_variables(const Settings& settings);

/// What PyOpenCL and OpenCV have kept from runs without clkiln has no source that we could find. These turn that off.
Strings variables_against_kept_binaries();

}  // namespace clkiln
