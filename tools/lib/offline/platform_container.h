// QOCLPB, the container in which CERN's ALICE O2 keeps a binary for each device of a platform (docs/offline.md).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clkiln {

struct PlatformContainer {
  struct Part {
    std::string name;
    std::string vendor;
    uint32_t address_bits = 0;
    std::string binary;
  };
  std::string profile;
  std::string version;
  std::string name;
  std::string vendor;
  std::vector<Part> devices;
};

inline bool is_platform_container(std::string_view bytes) { return bytes.starts_with(std::string_view("QOCLPB\0", 7)); }
std::string write_platform_container(const PlatformContainer& container);
PlatformContainer read_platform_container(std::string_view bytes);

}  // namespace clkiln
