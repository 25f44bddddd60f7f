#include "tools/lib/replay/contents.h"

#include "runtime/support/byte_reader.h"
#include "runtime/support/hash.h"
#include "tools/lib/replay/array_files.h"

namespace clkiln {
namespace {

TypedArray content_in(const Capture& capture, const CapturedArgument& argument, const std::string& name) {
  TypedArray array = read_array(capture.path_of(name));
  if (array.bytes.size() != argument.size)
    fail("{}: it has {} bytes of data, but {} says {}", capture.path_of(name), array.bytes.size(), launch_file,
         argument.size);
  return array;
}

void check_overlap(const Capture& capture, const Contents& contents, size_t first, size_t second) {
  const CapturedArgument& one = capture.arguments[first];
  const CapturedArgument& other = capture.arguments[second];
  if (!one.has_content() || !other.has_content() || one.memory != other.memory) return;
  const uint64_t start = std::max(one.offset, other.offset);
  const uint64_t end = std::max(start, std::min(one.offset + one.size, other.offset + other.size));
  const auto part_of = [&](size_t index) {
    return slice(contents.before[index].bytes, start - capture.arguments[index].offset, end - start);
  };
  if (one.kind != other.kind || (end > start && part_of(first) != part_of(second)))
    fail("{}: it disagrees with {}, whose memory it shares", capture.path_of(other.before), one.before);
}

std::string digest_of(const TypedArray& array) {
  return fmt::format("{} {} {}", array.type.code, text_of(array.shape), digest(array.bytes));
}

}  // namespace

Contents read_contents(const Capture& capture) {
  Contents contents;
  for (const CapturedArgument& argument : capture.arguments) {
    contents.before.push_back(argument.has_content() ? content_in(capture, argument, argument.before) : TypedArray());
    const bool is_unchanged = argument.after == argument.before;
    contents.after.push_back(is_unchanged ? contents.before.back() : content_in(capture, argument, argument.after));
    for (size_t other = 0; other + 1 < contents.before.size(); ++other)
      check_overlap(capture, contents, other, contents.before.size() - 1);
  }
  return contents;
}

WrittenArrays write_contents(Capture& capture, const Contents& contents, const WrittenArrays& earlier) {
  WrittenArrays names;
  const auto write = [&](size_t index, std::string_view moment, const TypedArray& array) {
    const std::string name = fmt::format("{}-{}.{}.npz", index, safe_file_name(capture.arguments[index].name), moment);
    const auto [written, is_new] = names.try_emplace(digest_of(array), name);
    if (!is_new) return written->second;
    const std::string path = path_from(capture.folder, name);
    const auto equal = earlier.find(written->first);
    if (equal == earlier.end() || !add_hard_link(equal->second, path)) write_array(path, array);
    return written->second;
  };
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    CapturedArgument& argument = capture.arguments[index];
    if (!argument.has_content()) continue;
    argument.before = write(index, "before", contents.before[index]);
    argument.after = write(index, "after", contents.after[index]);
  }
  return names;
}

}  // namespace clkiln
