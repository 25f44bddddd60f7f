// OpenCL through a dispatch table that is passed in: owned handles, and queries whose answers are values.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <memory>
#include <utility>

#include "runtime/support/packing.h"

namespace clkiln {

using Dispatch = cl_icd_dispatch;
using DeviceIds = std::vector<cl_device_id>;
using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

/// One reference to an OpenCL object.
template <typename Handle, auto Dispatch::*Release>
class Owned {
 public:
  Owned() = default;
  Owned(const Dispatch& cl, Handle handle) : cl_(&cl), handle_(handle) {}
  Owned(Owned&& other) noexcept : cl_(other.cl_), handle_(other.release()) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(cl_, other.cl_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != nullptr) (cl_->*Release)(handle_);
  }
  explicit operator bool() const { return handle_ != nullptr; }
  Handle get() const { return handle_; }
  Handle release() { return std::exchange(handle_, nullptr); }

 private:
  const Dispatch* cl_ = nullptr;
  Handle handle_ = nullptr;
};

using OwnedContext = Owned<cl_context, &Dispatch::clReleaseContext>;
using OwnedProgram = Owned<cl_program, &Dispatch::clReleaseProgram>;
using OwnedKernel = Owned<cl_kernel, &Dispatch::clReleaseKernel>;
using OwnedQueue = Owned<cl_command_queue, &Dispatch::clReleaseCommandQueue>;
using OwnedMemory = Owned<cl_mem, &Dispatch::clReleaseMemObject>;
using OwnedEvent = Owned<cl_event, &Dispatch::clReleaseEvent>;

/// A program with several owners, or with none if it is the application's.
using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;
inline SharedProgram borrowed(cl_program program) { return {SharedProgram(), program}; }
inline SharedProgram shared(OwnedProgram program) {
  const auto owner = std::make_shared<OwnedProgram>(std::move(program));
  return {owner, owner->get()};
}

/// What one clGet*Info call said: an error code, or bytes.
struct Answer {
  cl_uint name = 0;
  cl_int code = CL_SUCCESS;
  std::string bytes;
  CLKILN_FIELDS(name, code, bytes)
  bool operator==(const Answer&) const = default;

  std::string text() const { return std::string(before_nul(bytes)); }
  template <typename T>
  std::vector<T> array() const {
    constexpr size_t size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): handles are pointers
    std::vector<T> values(bytes.size() / size);
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * size);
    return values;
  }
  /// `otherwise` if the query failed.
  template <typename T>
  T as(T otherwise = {}) const {
    const std::vector<T> values = array<T>();
    return values.empty() ? otherwise : values.front();
  }

  static Answer of_text(std::string text) {
    text += '\0';
    return {0, CL_SUCCESS, std::move(text)};
  }
  template <typename T>
  static Answer of(const T& value) {
    return {0, CL_SUCCESS, {reinterpret_cast<const char*>(&value), sizeof(T)}};  // NOLINT(bugprone-sizeof-expression)
  }
};

/// Calls `function(subjects..., name, ...)` for the size and then for the value.
template <typename Function, typename... Subjects>
Answer ask(Function function, cl_uint name, Subjects... subjects) {
  Answer answer{name, CL_SUCCESS, {}};
  size_t size = 0;
  answer.code = function(subjects..., name, 0, nullptr, &size);
  if (answer.code != CL_SUCCESS || size == 0) return answer;
  answer.bytes.resize(size);
  answer.code = function(subjects..., name, size, answer.bytes.data(), nullptr);
  if (answer.code != CL_SUCCESS) answer.bytes.clear();
  return answer;
}

/// The last four arguments of a clGet*Info call.
struct Query {
  cl_uint name;
  size_t size;
  void* value;
  size_t* size_returned;

  cl_int reply(const Answer& answer) const;
  template <typename Function, typename... Subjects>
  cl_int forward(Function function, Subjects... subjects) const {
    return function(subjects..., name, size, value, size_returned);
  }
};

/// Such as "CL_BUILD_PROGRAM_FAILURE (-11)".
std::string describe_code(cl_int code);

}  // namespace clkiln
