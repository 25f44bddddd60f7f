// What a worker keeps from one job to the next. All its jobs have the same environment and destination.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

class Workbench {
 public:
  Workbench(const Settings& settings, const Job& first);

  /// With nothing that could change how the job's application built.
  Settings plain_settings() const;

  /// For a device that a description stands in for. With `searches`, it finds entries wherever the application would.
  Runtime& runtime_without_driver(bool searches);

  // These start the driver, and then set the variables as they were at the application's build.

  /// It uses the cache's folder alone.
  Runtime& plain_runtime() { return open().plain; }
  /// It also finds entries wherever the application would.
  Runtime& searching_runtime() { return open().searching; }
  const Devices& devices() { return open().devices; }
  std::optional<Device> device_with(const std::string& identity);

  cl_context context_on(const Device& device);

 private:
  struct Opened {
    Runtime plain;
    Runtime searching;
    Devices devices;
  };
  Opened& open();
  Settings searching_settings() const;

  const Settings& settings_;
  const Environment environment_;
  const Destination destination_;

  std::unique_ptr<Opened> opened_;
  std::map<bool, Runtime> without_driver_;
  std::map<cl_device_id, OwnedContext> contexts_;
};

}  // namespace clkiln
