// Holds a claim for ever, as a worker on another host would that has the lowest priority and hardly gets a core.
#pragma once

#include <thread>

#include "runtime/cache/folder.h"

namespace clkiln {

class StarvedHolder {
 public:
  StarvedHolder(const CacheFolder& cache, const CacheKey& key)
      : claim_(cache.create(Part::claims, key, Access::append)) {
    claim_.write("KILN elsewhere\n1@1\n99\n+");
    heart_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) claim_.write(".");
    });
  }

 private:
  const File claim_;
  std::jthread heart_;
};

}  // namespace clkiln
