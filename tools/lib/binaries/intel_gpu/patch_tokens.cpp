// The device binary of Intel's older GPU drivers: a header, then for each kernel its heaps and a list of tokens.
#include "runtime/support/byte_reader.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"

namespace clkiln::intel {
namespace {

enum TokenId : uint32_t {
  local_surface = 15,
  scratch_state = 18,
  execution_environment = 23,
  argument_description = 26,
  attribute_text = 27,
  private_surface = 38,
};

void read_token(KernelInfo& kernel, uint32_t id, std::string_view body) {
  const auto field = [&](size_t index) { return value_at<uint32_t>(body, index * sizeof(uint32_t)); };
  if (id == local_surface) kernel.local_bytes = field(1);
  if (id == scratch_state) kernel.scratch_bytes = field(1);
  if (id == private_surface) kernel.private_bytes = field(3);
  if (id == attribute_text) kernel.read_attributes(slice(body, sizeof(uint32_t), field(0)));
  if (id == execution_environment) {
    kernel.simd_width = field(3);
    kernel.barriers = field(5);
    kernel.registers = field(20);
  }
  if (id == argument_description) {
    ByteReader reader(body);
    reader.take(6 * sizeof(uint32_t));
    Strings words;
    for (size_t i = 1; i <= 5; ++i) words.push_back(reader.take_text(field(i)));
    kernel.add_argument(words[2], words[3], words[0], words[1], words[4]);
  }
}

KernelInfo read_kernel(ByteReader& reader) {
  const auto header = reader.take<KernelHeader>();
  KernelInfo kernel = kernel_named(reader.take_text(header.name_size));
  kernel.isa = slice(reader.take(header.code_size), 0, header.unpadded_code_size);
  for (const uint32_t size : header.state_sizes) reader.take(size);
  kernel.scratch_bytes = kernel.private_bytes = kernel.local_bytes = 0;
  for (ByteReader tokens(reader.take(header.tokens_size)); !tokens.done();) {
    const auto id = tokens.take<uint32_t>();
    const uint64_t size = tokens.take<uint32_t>();
    read_token(kernel, id, tokens.take(size - 2 * sizeof(uint32_t)));  // a size that is too small wraps, and is refused
  }
  if (kernel.scratch_bytes == 0U) kernel.spills = false;  // private arrays take scratch memory too
  return kernel;
}

}  // namespace

KernelInfos decode_patch_tokens(std::string_view binary) {
  if (!is_patch_tokens(binary)) fail("it is not in the patch-token format");
  ByteReader reader(binary);
  const auto header = reader.take<ProgramHeader>();
  reader.take(header.tokens_size);
  KernelInfos kernels;
  while (kernels.size() < header.kernels) kernels.push_back(read_kernel(reader));
  return kernels;
}

}  // namespace clkiln::intel
