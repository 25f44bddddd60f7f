#pragma once

#include <array>

#include "runtime/support/byte_reader.h"

namespace clkiln {

/// SPIR-V for `kernel void k(global int* out)`, which writes specialisation constant 1. That is 7 unless it is set.
inline std::string sample_il() {
  enum : uint32_t { k = 1, value, nothing, integer, pointer, signature, out, start, ids };
  std::string module = bytes_of(std::array<uint32_t, 5>{0x07230203, 0x10000, 0, ids, 0});
  const auto add = [&](uint32_t operation, std::initializer_list<uint32_t> operands) {
    module += bytes_of<uint32_t>((operands.size() + 1) << 16 | operation);
    for (const uint32_t operand : operands) module += bytes_of(operand);
  };
  add(17, {4});                            // OpCapability Addresses
  add(17, {5});                            // OpCapability Linkage
  add(17, {6});                            // OpCapability Kernel
  add(14, {2, 2});                         // OpMemoryModel Physical64 OpenCL
  add(15, {6, k, 'k'});                    // OpEntryPoint Kernel
  add(71, {value, 1, 1});                  // OpDecorate SpecId 1
  add(19, {nothing});                      // OpTypeVoid
  add(21, {integer, 32, 0});               // OpTypeInt
  add(32, {pointer, 5, integer});          // OpTypePointer CrossWorkgroup
  add(50, {integer, value, 7});            // OpSpecConstant
  add(33, {signature, nothing, pointer});  // OpTypeFunction
  add(54, {nothing, k, 0, signature});     // OpFunction
  add(55, {pointer, out});                 // OpFunctionParameter
  add(248, {start});                       // OpLabel
  add(62, {out, value, 2, 4});             // OpStore Aligned 4
  add(253, {});                            // OpReturn
  add(56, {});                             // OpFunctionEnd
  return module;
}

}  // namespace clkiln
