// Grids, their expressions and their macros.
#include "tools/lib/replay/sweep.h"

#include "runtime/support/byte_reader.h"
#include "tools/lib/replay/expressions.h"
#include "tools/lib/replay/tuned_macros.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

Capture capture_of_a_cube() {
  Capture capture{.shape = {.global = {64, 64, 64}}};
  capture.arguments.push_back({{.kind = Argument::Kind::value, .value = bytes_of(100)}, "n"});
  capture.arguments.back().element = ElementType::named("int");
  capture.arguments.push_back({{.kind = Argument::Kind::local, .size = 4}, "tile"});
  return capture;
}

std::vector<Trial> trials_of(const Grid& grid) { return trials_of_grid(grid, capture_of_a_cube()).trials; }

TEST(Sweeps, AGridHasEachCombinationAndAWorkGroupMayFollowAMacro) {
  const std::vector<Trial> trials = trials_of({{.options = "-w"}, {"W=8,16..17", "options=,-cl-mad-enable"}, "Wx2"});
  ASSERT_EQ(trials.size(), 6U);
  EXPECT_EQ(trials[3].variant.options, "-w -DW=16 -cl-mad-enable");
  EXPECT_EQ(trials[3].variant.local, (Sizes{16, 2, 1}));
  for (const char* wrong : {"W", "=1", "local=1x1x1x1", "W=1..99999", "W=\"", "global=TYPO"})
    EXPECT_NE(error_of([&] { trials_of({.axes = {wrong}}); }), "") << wrong;
  EXPECT_EQ(error_of([] { trials_of({.axes = {"W=1", "W=2"}}); }), "--sweep: W is given twice");
}

TEST(Sweeps, SizesAndArgumentsFollowTheMacrosAndOneWithoutAValueIsRefusedAlone) {
  const std::vector<Trial> trials =
      trials_of({{}, {"W=0..4"}, "4,W", "global0/W,global1", {"n=n*W", "tile=4*local"}, {"W != 1"}});
  ASSERT_EQ(trials.size(), 4U);
  EXPECT_THAT(trials[0].report.trouble, HasSubstr("--local 4,W"));
  EXPECT_THAT(trials[2].report.trouble, HasSubstr("--global global0/W,global1: it gives 21.3333"));
  const Variant& last = trials[3].variant;
  EXPECT_EQ(last.global, (Sizes{16, 64, 1}));
  EXPECT_EQ(last.arguments.at(0).value, bytes_of(400));
  EXPECT_EQ(last.arguments.at(1).size, 64U);
}

TEST(Expressions, TheyCalculateAndDoNothingElse) {
  EXPECT_THAT(values_of("ceil(N / 3), max(1, 2) << 2, N % 2 == 0 && N > 4 ? 7 : 8", {{"N", "M * 2"}, {"M", "5"}}),
              ElementsAre(4, 8, 7));
  EXPECT_THROW(values_of("1 / N", {{"N", "0"}}), NoValue);
  for (const char* wrong : {"", "1 +", "N", "LOOP", "(function() { for (;;); })()", "'a'"})
    EXPECT_THROW(values_of(wrong, {{"LOOP", "LOOP + 1"}}), Error) << wrong;
}

TEST(Sweeps, AMacroLosesItsDefinitionsInTheSourceAndNothingElse) {
  EXPECT_EQ(without_definitions_of("W", "#define W 4\r\n # undef\tW\n#define WW W\n#define W(x) x\nint define W;"),
            "#define clkiln_replaced_W 4\r\n # undef\tclkiln_replaced_W\n#define WW W\n#define W(x) x\nint define W;");
}

using TunedMacros = InFolder;

TEST_F(TunedMacros, OneThatNoFileNamesOrThatAHeaderInsistsOnIsDoubted) {
  write("k.cl", "#define OWN 1\nint a = OWN + ASKED + FIXED + TYPOS;");
  write("files/h.h", "#ifndef ASKED\n#define ASKED 1\n#endif\n#define FIXED 2\n");
  const Capture capture{.folder = real_path(path("")), .program = {.source = "k.cl"}};
  EXPECT_THAT(doubts_about_macros(capture, {.options = "-DOWN=2 -DASKED=2 -DFIXED=3 -w -D TYPO -DSIZE=2"}, "4*SIZE"),
              ElementsAre(HasSubstr("files/h.h defines FIXED itself"), HasSubstr("names the macro TYPO")));
}

}  // namespace
}  // namespace clkiln
