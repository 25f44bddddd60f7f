// What `clkiln inspect` prints, for people and as JSON.
#pragma once

#include "runtime/model/kernel_info.h"

namespace clkiln {

/// A program for one device.
struct Inspected {
  std::string target;
  std::string options;
  KernelInfos kernels;
};

void print_inspected(const std::vector<Inspected>& programs);
void print_inspected_json(const std::vector<Inspected>& programs);

}  // namespace clkiln
