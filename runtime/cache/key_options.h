#pragma once
#include <string_view>
namespace clkiln {
inline constexpr std::string_view modelled_flags = "-w -g -g0 -g1 -g2 -g3 -gline-tables-only -O0 -O2 -W* -cl-* -cl-std=* -m32 -m64 -profiling -allow-zebin -no-prera-scheduling -ffast-math -funroll-loops -fpreserve-vec3-type -trigraphs -pedantic";
}
