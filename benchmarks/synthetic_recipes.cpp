// Writes a bundle of as many recipes as its argument says to the standard output. Each has 2 KB of source.
#include "runtime/cache/store/uses.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/transfer/bundle.h"

int main(int count, char** arguments) {
  using namespace clkiln;
  const int recipes = count == 2 ? std::atoi(arguments[1]) : 0;
  prepare_hashing();
  write_bundle(1, [&](const MemberSink& sink) {
    for (int number = 0; number < recipes; ++number) {
      StoredRecipe stored{.owner = {"synthetic"}, .build_time = 100ms * (1 + number * 7 % 101)};
      std::string source = "kernel void k(global ulong* v) {\n";
      for (int line = 0; line < 60; ++line)
        source += fmt::format("  v[{}] ^= {:#x};\n", line, checksum(source) + number);
      stored.recipe.sources = {source + "}\n"};
      stored.key_inputs.facts.push_back({Fact::About::source, "source", digest(source)});
      sink({Part::recipes, stored.key_inputs.digest(), seal(stored)});
    }
  });
}
