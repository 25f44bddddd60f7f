#include "runtime/drivers/binaries.h"

#include <set>

#include "runtime/drivers/driver_list.h"

namespace clkiln {
namespace {

const BinaryFormat& format_of(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (row->binaries->recognises(bytes)) return *row->binaries;
  }
  return plain_binaries;
}

}  // namespace

std::optional<std::string> options_in(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (auto options = row->binaries->options(binary)) return options;
  }
  return std::nullopt;
}

void check_binary(std::string_view binary) { format_of(binary).check(binary); }

void check_driver_file(std::string_view name, std::string_view bytes) {
  std::set<const BinaryFormat*> formats;  // the rows for two versions of a driver share theirs
  for (const DriverRow* row : driver_rows()) formats.insert(row->binaries);
  try {
    for (const BinaryFormat* format : formats) format->check_file(name, bytes);
  } catch (const Error& error) {
    fail("the driver's file {} is damaged: {}", printable(name), error.what());
  }
}

bool is_whole_file(std::string_view name, std::string_view bytes) {
  try {
    check_driver_file(name, bytes);
    return true;
  } catch (const Error&) {
    return false;  // it is damaged
  }
}

bool is_lean(std::string_view binary) { return format_of(binary).is_lean(binary); }

std::string with_pieces(std::string_view binary, const DriverFiles& pieces) {
  return format_of(binary).with_pieces(binary, pieces);
}

std::string launch_of_piece(std::string_view name) {
  for (const DriverRow* row : driver_rows()) {
    if (std::string launch = row->binaries->launch_of_piece(name); !launch.empty()) return launch;
  }
  return {};
}

}  // namespace clkiln
