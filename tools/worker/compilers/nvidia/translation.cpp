#include "tools/worker/compilers/nvidia/translation.h"

#include <algorithm>

#include "runtime/support/os/resources.h"
#include "tools/lib/os/own_process.h"
#include "tools/worker/compilers/cut_off.h"
#include "tools/worker/compilers/nvidia/libraries.h"

namespace clkiln::nvidia {
namespace {

/// For a short program, starting threads takes longer than they save.
unsigned threads_for(std::string_view ptx) {
  constexpr size_t short_program = 32 << 10;
  unsigned kernels = 0;
  for (size_t at = 0; (at = find_in(ptx, "\n.entry ", at)) != std::string::npos; ++at) ++kernels;
  if (ptx.size() < short_program || kernels < 2) return 1;
  // Cores that are busy now may be free in a moment.
  return std::min({kernels, guesses_that_fit(available_resources()), 2 * free_cores()});
}

class Translation {
 public:
  explicit Translation(const CompileRequest& request)
      : request_(request), recipe_(request.recipe), setup_(Setup::of(request.target)) {
    load_libraries(setup_);
    set_last_words(compiler_crash_words);
  }

  CompileReply run() && {
    std::string binary = recipe_.language == Language::il ? given_ptx() : front_end();
    const bool is_complete = binary.empty() || !recipe_.makes_executable() || assemble(binary);
    if (is_complete) reply_.binary = std::move(binary);
    return std::move(reply_);
  }

 private:
  /// Empty if it has failed.
  std::string take(Output output) {
    if (contains(output.log, "libnvvm : error: -arch=compute_"))
      fail("NVIDIA's compiler {} does not know {}", Libraries::installed().version(), request_.target.name);
    reply_.log += output.log;
    return output.succeeded ? std::move(output.bytes) : "";
  }

  std::string given_ptx() const {
    if (!is_ptx(recipe_.sources[0])) fail("NVIDIA's compiler takes no SPIR-V");
    return recipe_.sources[0];
  }

  std::string front_end() {
    std::string bitcode =
        take(recipe_.step == Step::link ? linked_bitcode(request_.objects) : bitcode_of_source(setup_, recipe_));
    if (bitcode.empty() || !recipe_.makes_executable()) return bitcode;
    const std::string ptx = take(ptx_of_bitcode(setup_, recipe_, bitcode));
    return ptx.empty() ? "" : ptx + '\0';
  }

  Output new_cubin(const std::string& ptx, const Strings& words) const {
    const bool is_verbose = std::ranges::count(words, "--verbose") > 0;
    const unsigned threads = setup_.may_split && !is_verbose ? threads_for(ptx) : 1;
    if (threads < 2) return cubin_of_ptx(ptx, words);
    Output split = cubin_of_ptx(ptx, on_threads(words, threads));
    // Threads may write their lines in any order.
    return split.succeeded && trim(split.log).empty() ? split : cubin_of_ptx(ptx, words);
  }

  bool assemble(const std::string& ptx) {
    const Strings words = setup_.assembler_words(recipe_);
    std::optional<Entry> earlier = entry_with_same_input(request_, ptx + join(words, " "), reply_);
    reply_.was_cut_off = earlier && !earlier->machine_code.empty();
    Output cubin = reply_.was_cut_off ? Output{true, std::move(earlier->machine_code), earlier->back_end_log}
                                      : new_cubin(ptx, words);
    reply_.back_end_log = cubin.log;
    reply_.machine_code = take(std::move(cubin));
    return !reply_.machine_code.empty();
  }

  const CompileRequest& request_;
  const Recipe& recipe_;
  const Setup setup_;
  CompileReply reply_;
};

}  // namespace

CompileReply translate(const CompileRequest& request) { return Translation(request).run(); }

Strings on_threads(Strings words, unsigned count) {
  words.push_back(fmt::format("--split-compile={}", count));
  return words;
}

}  // namespace clkiln::nvidia
