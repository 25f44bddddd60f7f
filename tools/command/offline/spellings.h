// The command lines of compilers and of Intel's opencl-aot, put into the spelling that our parser reads.
#pragma once

#include "tools/command/subcommand.h"

namespace clkiln {

struct SortedWords {
  Strings for_parser;
  /// Such as -D and -I.
  Strings for_compiler;
};

/// The parser's own options say which words are their values. If it has `--input`, it is that of `build`: its options
/// may then have one dash, and its inputs keep their order however they were named.
SortedWords sort_words(const CLI::App& parser, const Strings& words);

}  // namespace clkiln
