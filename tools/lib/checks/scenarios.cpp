#include "tools/lib/checks/scenarios.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "runtime/model/options.h"
#include "tools/lib/checks/dice.h"
#include "tools/lib/checks/driver_notes.h"
#include "tools/lib/checks/edits.h"

namespace clkiln {
namespace {

constexpr size_t processes = 3;

/// What it writes shows the value of V, and those options that define a macro.
const std::string reporting_kernel = R"(#ifndef V
#define V 0
#endif
#ifndef __FAST_RELAXED_MATH__
#define __FAST_RELAXED_MATH__ 0
#endif
#ifndef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 0
#endif
kernel void k(global int* out) {
  out[get_global_id(0)] = V + 1000 * __FAST_RELAXED_MATH__ + 10000 * __OPENCL_C_VERSION__ + get_local_id(0);
}
)";
const std::string stringify = "#define S_(x) #x\n#define S(x) S_(x)\n";
const std::string more_kernels = R"(#warning mind the gap
#ifndef NAME
#define NAME z
#endif
__attribute__((reqd_work_group_size(1,1,1))) kernel void NAME(global const int* restrict in, local float4* s, uint n) {}
)";

/// The player knows their arguments by their names.
const std::string tiled_kernel = R"(typedef struct { int offset; float scale; } Parameters;
constant int weights[] = {1, 3, 5, 7};
kernel void tiled(global int* out, local int* tile, Parameters given) {
  local int total;
  const size_t here = get_local_id(0);
  tile[here] = V + given.offset + weights[here % 4] * get_group_id(0);
  if (here == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, tile[(here + 1) % get_local_size(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = (int)(given.scale * total) + tile[get_local_size(0) - 1 - here];
}
)";
const std::string sampled_kernel = R"(#ifdef __IMAGE_SUPPORT__
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void sampled(global int* out, read_only image2d_t image) {
  const int at = get_global_id(0);
  out[at] = V + read_imageui(image, nearest, (int2)(at % 5, at / 4)).y * get_image_width(image);
}
#endif
)";

const Strings without_kernels{"", "", "\n", "// nothing\n", "int f(void) { return 1; }\n"};

/// `@` stands for the case's folder, which is also the working folder.
const Strings header_folders{"@/one",      ".",           "@/two", "one", "@/it's", "@/a b", "@/x-cl-fast-relaxed-math",
                             "@/x-g-w-O0", "@/longer/one"};
// clang-format off
const Strings plain_options{
    "-DV=1", "-D V=2", "-DNAME=y", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CLC++",
    "-cl-fast-relaxed-math", "-cl-kernel-arg-info", "-cl-denorms-are-zero", "-cl-opt-disable",
    "-cl-uniform-work-group-size", "-g", "-w", "-Werror", "-DV=\"1 + 2\"", "-cl-no-such-option"};
// clang-format on

class Scenario {
 public:
  explicit Scenario(uint64_t seed)
      : seed_(seed), dice_(seed), rare_dice_(~seed), theme_(static_cast<Theme>(dice_.below(themes))) {}

  bool has_global_variable() const { return theme_ == global; }

  /// Later processes repeat the first with changes, so that they hit, or just fail to.
  std::array<Script, processes> make() {
    const std::string context =
        theme_ == reloading ? dice_.any_of({"1", "2", "2", "parts"}) : dice_.any_of({"1", "1", "1", "1", "2", "parts"});
    several_devices_ = context != "1";
    add(context == "parts" ? Strings{"sub-devices", dice_.any_of({"1", "2", "2"})} : Strings{"context", context});
    if (dice_.chance(15)) add({"by-address"});
    if (dice_.chance(25)) add({"callbacks"});
    if (several_devices_ && theme_ != reloading && dice_.chance(60)) add_device_list();
    folder_ = dice_.chance(70) ? header_folders[dice_.below(2)] : dice_.any_of(header_folders);
    add_opening();
    if (rare_dice_.chance(theme_ == linking ? 30 : 4)) add_step_beside_kernel();
    for (size_t left = theme_ == reloading ? 1 + dice_.below(2) : 0; left > 0; --left) add_reload();
    for (size_t left = dice_.below(theme_ == reloading ? 3 : 6); left > 0; --left) add_any_call();
    add({"queries", "p"});
    add({"run", "p"});
    add({"run-everywhere", "p"});
    if (theme_ == reloading) add({"run-binaries", "p"});

    const Script first = script_;
    std::array<Script, processes> scripts{first, changed(first, 25), dice_.chance(35) ? changed(first, 100) : Script()};
    if (dice_.chance(35)) std::ranges::for_each(scripts, [&](Script& script) { ask_for_binaries_somewhere(script); });
    if (uses_headers()) scripts[0].insert(scripts[0].begin(), header_edit(folder_, 1));
    if (theme_ == reloading) scripts[1].insert(scripts[1].begin(), header_edit(folder_, 1));
    return scripts;
  }

 private:
  enum Theme : uint8_t {
    plain,
    kernels,
    header,
    header_test,
    header_by_macro,
    reloading,
    threads,
    il,
    linking,
    global,
    themes
  };

  bool uses_headers() const { return theme_ >= header && theme_ <= reloading; }
  void add(Strings command) { script_.push_back(std::move(command)); }
  void add_device_list() { add(split(dice_.any_of({"devices", "devices 0", "devices 1", "devices 1 0"}), " ")); }

  Strings header_edit(const std::string& folder, size_t value) {
    const std::string path = replace_all(folder, "@/", "") + "/v.h";
    if (value == 0) return {"remove", path};
    return {"write", path,
            value < 3 ? fmt::format("#define V {}\n", value)
                      : "#warning in a header\nenum { size = sizeof(__FILE__) };\n#define V size\n"};
  }

  std::string options() {
    Strings words;
    const std::string folder = contains(folder_, " ") || dice_.chance(10) ? '"' + folder_ + '"' : folder_;
    if (theme_ == header_by_macro) words.push_back("-D HERE=" + folder);
    const bool needs_no_option = folder_ == "." && dice_.chance(50);
    if (uses_headers() && theme_ != header_by_macro && !needs_no_option)
      words.push_back(dice_.chance(10) ? "-s " + folder_ + "/k.cl" : dice_.any_of({"-I ", "-I ", "-I"}) + folder);
    if (theme_ == global) words.emplace_back("-cl-std=CL2.0");
    while (dice_.chance(uses_headers() ? 15 : 40)) words.push_back(dice_.any_of(plain_options));
    return words.empty() && dice_.chance(20) ? "NULL"
                                             : join(words, dice_.chance(95) ? " " : dice_.any_of({"  ", "\t"}));
  }

  std::string real_kernels() {
    const std::string tiled = dice_.chance(50) ? tiled_kernel : "";
    return reporting_kernel + tiled + (dice_.chance(25) ? sampled_kernel : "");
  }

  std::string source() {
    if (theme_ == kernels) return reporting_kernel + more_kernels;
    if (theme_ == plain || theme_ == threads) return real_kernels();
    if (theme_ == header || theme_ == reloading) {
      const bool by_whole_path = folder_.starts_with('@') && dice_.chance(30);
      return fmt::format("#include \"{}v.h\"\n{}", by_whole_path ? folder_ + "/" : "", real_kernels());
    }
    if (theme_ == header_test)
      return "#define is_defined 1\n#if is_defined && __has_include(\"v.h\")\n#define V 5\n#endif\n" + reporting_kernel;
    if (theme_ == header_by_macro) {
      return stringify + "#include S(HERE/v.h)\n" +
             (dice_.chance(25) ? "kernel void k(global int* out) { *out = V + sizeof(S(HERE)); }\n" : reporting_kernel);
    }
    if (theme_ != global) return reporting_kernel;
    // PoCL 3 shares a variable among all programs of a process that have the same source.
    return fmt::format("global int g = {};\nkernel void k(global int* out) {{ *out = g++; }}\n", seed_ % 1000);
  }

  void add_opening() {
    if (theme_ == il) {
      add({dice_.chance(80) ? "il" : "il-khr", "p"});
      if (dice_.chance(70)) add({"constant", "p", "1", dice_.any_of({"33", "34"})});
    } else if (theme_ == linking) {
      add({"source", "a", "int f(void);\nkernel void k(global int* out) { *out = f(); }\n"});
      add({"source", "b", "#include \"v.h\"\nint f(void) { return V; }\n"});
      add({"compile", "a", options()});
      add({"compile", "b", "", "v.h", dice_.any_of({"#define V 1\n", "#define V 2\n"})});
      const bool library = dice_.chance(30);
      if (library) add({"link", "l", "-create-library", "b"});
      return add({"link", "p", dice_.any_of({"", "", "NULL", "-cl-denorms-are-zero"}), "a", library ? "l" : "b"});
    } else if (theme_ == threads) {
      // Sources that no other case has, so that both miss.
      for (const char* name : {"a", "p"})
        add({"source", name, fmt::format("{}enum {{ {}_{} }};\n", source(), name, seed_)});
      add({"build-at-once", options(), "a", "p"});
      return add({dice_.any_of({"run-binaries", "run-everywhere"}), "a"});
    } else {
      const std::string usual = source();
      add({"source", "p", theme_ == plain && rare_dice_.chance(20) ? rare_dice_.any_of(without_kernels) : usual});
    }
    if (dice_.chance(85)) return add({"build", "p", options()});
    add({"compile", "p", options()});
    std::ranges::for_each(script_, [](Strings& command) { std::ranges::replace(command, std::string("p"), "a"); });
    if (theme_ == reloading && dice_.chance(70)) add(header_edit(folder_, dice_.below(4)));
    add({"link", "p", "", "a"});
  }

  /// Most drivers refuse it, which only the program that made the kernel can do.
  void add_step_beside_kernel() {
    add({"kernel", "k", "p"});
    add({rare_dice_.any_of({"build", "build", "compile"}), "p", ""});
    add({"release-kernel", "k"});
  }

  /// An application that builds again when a header has changed, maybe for only one of its devices.
  void add_reload() {
    add(header_edit(folder_, dice_.chance(50) ? 2 : dice_.below(4)));
    if (several_devices_) add_device_list();
    add({dice_.chance(85) ? "build" : "compile", "p", options()});
  }

  /// Whether and when an earlier run has asked decides what its entry holds.
  void ask_for_binaries_somewhere(Script& script) {
    const auto makes_p = [](const Strings& command) {
      return command[0] == "build-at-once" || (matches_any({"build", "link"}, command[0]) && command[1] == "p");
    };
    const auto built = std::ranges::find_if(script, makes_p);
    if (built == script.end() || dice_.chance(40)) return;
    script.insert(dice_.chance(50) ? built + 1 : script.end(), {"run-binaries", "p"});
  }

  void add_any_call() {
    const std::string program = dice_.chance(80) ? "p" : dice_.any_of({"a", "b", "l", "q"});
    const std::string kernel = dice_.any_of({"k", "k", "c"});
    switch (dice_.below(16)) {
      case 0:
      case 1:
        if (uses_headers() && dice_.chance(50)) add(header_edit(folder_, dice_.below(4)));
        if (theme_ == il && dice_.chance(50)) add({"constant", program, "1", dice_.any_of({"33", "34"})});
        if (several_devices_ && dice_.chance(50)) add_device_list();
        return add({"build", program, options()});
      case 2:
        add({"compile", program, options()});
        if (!dice_.chance(50)) return add({"queries", program});
        add({"link", "q", "", program});
        return add({"run", "q"});
      case 3:
        add({"save", program, "saved"});
        add({"load", "q", "saved"});
        add({"build", "q", dice_.chance(70) ? "" : options()});
        return add({"run", "q"});
      case 4:
        return add({"queries", program});
      case 5:
        return add({"all-kernels", program});
      case 6:
        return dice_.chance(70) ? add({"run", program}) : add({"run", program, "3", "2"});
      case 7:
      case 8:
        add({"kernel", "k", program});
        return add({dice_.any_of({"launch", "kernel-queries", "retain-kernel"}), "k"});
      case 9:
        add({"clone", "c", "k"});
        return add({dice_.any_of({"launch", "kernel-queries"}), "c"});
      case 10:
        return add({dice_.any_of({"launch", "release-kernel", "release-kernel"}), kernel});
      case 11:
        return add({dice_.any_of({"retain", "release"}), program});
      case 12:
        return add(dice_.chance(50) ? Strings{"build-wrongly", program} : Strings{"context-queries"});
      case 13:
        return add(uses_headers() ? header_edit(folder_, dice_.below(4))
                                  : Strings{"callbacks", dice_.any_of({"0", "1"})});
      default:
        if (theme_ == global) return add({"global", program, "g", "5"});
        if (theme_ == il) return add({"constant", program, "1", "35"});
        return theme_ == linking ? add({"link", "q", "", "a", "b"}) : add({"run", program});
    }
  }

  Script changed(Script script, size_t percent) {
    if (!dice_.chance(percent)) return script;
    const auto is_build = [](const Strings& command) { return command[0] == "build" && command[1] == "p"; };
    const auto first_build = std::ranges::find_if(script, is_build);
    if (std::ranges::count_if(script, is_build) > 1 && dice_.chance(70)) {
      script.erase(first_build);  // what was a rebuild is now a first build
    } else if (uses_headers() && dice_.chance(50)) {
      script.insert(script.begin(), header_edit(folder_, dice_.below(4)));
    } else if (uses_headers()) {  // another checkout
      const std::string moved = dice_.any_of(header_folders);
      for (Strings& command : script) {
        if (command[0] == "build" || command[0] == "compile") command[2] = replace_all(command[2], folder_, moved);
      }
      script.insert(script.begin(), header_edit(moved, dice_.chance(70) ? 1 : 3));
    } else {
      script.erase(script.begin() + dice_.below(script.size()));
      script_ = std::move(script);
      add_any_call();
      add({"run", "p"});
      return script_;
    }
    return script;
  }

  const uint64_t seed_;
  Dice dice_;
  /// For the turns that few cases take, which thus leave all other choices of a seed as they are.
  Dice rare_dice_;
  const Theme theme_;
  bool several_devices_ = false;
  std::string folder_;
  Script script_;
};

void drop_rebuilds(Script& script) {
  std::set<std::string> built;
  std::erase_if(script, [&](const Strings& command) {
    // Where there is one device, such a list names it twice, and a link then builds for it twice.
    if (command[0] == "devices") return command.size() > 2;
    if (command[0] == "load") built.erase(command[1]);
    if (command[0] == "link") built.insert(command[1]);
    return command[0] == "build" && !built.insert(command[1]).second;
  });
}

/// Once PoCL has been asked for a program's binary, it ignores new constants. That is a fault which we do not copy.
void drop_constants_after_binaries(Script& script) {
  std::set<std::string> asked;
  std::erase_if(script, [&](const Strings& command) {
    if (matches_any({"save", "run-binaries", "code"}, command[0])) asked.insert(command[1]);
    return command[0] == "constant" && asked.contains(command[1]);
  });
}

/// Mesa 22 goes on listing the kernels of earlier builds. After a hit, we can copy that fault only if the source still
/// compiles, and no copy can stand in for a header in the working folder or one that is named by its whole path.
void drop_removals_of_fixed_headers(Script& script) {
  const bool names_whole_path =
      std::ranges::any_of(script, [](const Strings& command) { return contains(command.back(), "#include \"@/"); });
  bool has_built = false;
  std::erase_if(script, [&](const Strings& command) {
    has_built = has_built || command[0] == "build";
    return has_built && command[0] == "remove" && (names_whole_path || command[1].starts_with("./"));
  });
}

/// A table is a global variable too.
void drop_tables(Script& script) {
  for (Strings& command : script)
    command.back() =
        replace_all(command.back(), "constant int weights[] = {1, 3, 5, 7};", "#define weights ((int4)(1, 3, 5, 7))");
}

/// What each of a case's processes is started with, and what it does first. Cases with the same share their processes.
using Openings = std::array<Script, processes>;

Openings with_another_layer(uint64_t choice) {
  const Script none{{"process"}};
  const Script watching{{"process", "TRIAL_LAYER=below"}};
  const Script below{{"process", "TRIAL_LAYER=below", "TRIAL_LAYER_OPTIONS=-DV=7"}};
  const Script above{{"process", "TRIAL_LAYER=above", "TRIAL_LAYER_OPTIONS=-DV=7"}};
  const Script editing{{"process", "TRIAL_LAYER=below", "TRIAL_LAYER_SOURCE=#define V 8\n"}};
  const std::array<Openings, 5> choices{{{below, below, none},
                                         {watching, below, watching},
                                         {none, editing, above},
                                         {below, none, above},
                                         {watching, watching, editing}}};
  return choices[choice % choices.size()];
}

/// The variable changes between two builds of the first and the last process, and never in the second.
Openings with_changing_variable(uint64_t seed, const std::string& variable) {
  const Strings opening{"case", std::to_string(seed)};
  const Strings last_value{"setenv", variable, "-DV=22"};
  Dice dice(seed);
  const std::string source = dice.any_of({"", "", "constant char now[] = __TIME__;\n"}) + reporting_kernel;
  const Script changing{{"process"},
                        opening,
                        {"setenv", variable, "-DV=21"},
                        {"source", "early", source},
                        {dice.any_of({"build", "compile"}), "early", ""},
                        last_value};
  return {changing, {{"process"}, opening, last_value}, changing};
}

Openings openings_for(uint64_t seed, const DriverRow& row) {
  const Strings variables = strings_of(row.environment.option_variables);
  if (seed % 10 == 3) return with_another_layer(seed / 10);
  if (seed % 30 == 7 && !variables.empty()) return with_changing_variable(seed, variables[0]);
  Openings openings;
  openings.fill({{"process"}});
  if (seed % 10 == 5) openings[1][0].emplace_back("CLKILN_MODE=readonly");
  if (seed % 10 == 5 && !variables.empty()) openings[2][0].push_back(variables[0] + "=-DV=9");
  return openings;
}

bool has_warning_option(const Script& script) {
  const auto is_one = [](const std::string& word) { return has_option(word, "-w") || has_option(word, "-Werror"); };
  return std::ranges::any_of(script, [&](const Strings& command) {
    return matches_any({"build", "build-at-once", "compile"}, command[0]) && std::ranges::any_of(command, is_one);
  });
}

Script cases_with_edits(const std::vector<uint64_t>& seeds, const EditPlan& plan, const DriverRow& row) {
  if (seeds.empty()) return {};
  // A driver's own cache may take an edit for harmless itself, and give the old log.
  const Script opening{split(fmt::format("process {}", row.environment.own_cache_off), " ")};
  std::array scripts{opening, opening};
  for (const uint64_t seed : seeds) {
    std::array<Script, 2> calls = calls_with_edits(seed, plan, row);
    for (size_t i = 0; i < scripts.size(); ++i) {
      scripts[i].push_back({"case", std::to_string(seed)});
      if (notes_on(row).lists_kernels_at_random) scripts[i].push_back({"any-order"});
      std::ranges::move(calls[i], std::back_inserter(scripts[i]));
    }
  }
  std::ranges::move(scripts[1], std::back_inserter(scripts[0]));
  return scripts[0];
}

}  // namespace

Script random_script(uint64_t first, size_t count, const DriverRow& row) {
  // The number is the seed of a case that would affect all later ones in its processes, and otherwise 0.
  std::map<std::pair<Openings, uint64_t>, Openings> scripts_by_openings;
  std::vector<uint64_t> seeds_for_edits;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    if (seed % 10 == 9) {
      seeds_for_edits.push_back(seed);
      continue;
    }
    Scenario scenario(seed);
    std::array<Script, processes> parts = scenario.make();
    if (notes_on(row).rebuild_damages_heap && scenario.has_global_variable())
      std::ranges::for_each(parts, drop_rebuilds);
    if (notes_on(row).rebuild_damages_heap) std::ranges::for_each(parts, drop_tables);
    if (row.costs.costly_binary) std::ranges::for_each(parts, drop_constants_after_binaries);
    if (row.rebuilds.keeps_old_kernels) std::ranges::for_each(parts, drop_removals_of_fixed_headers);
    const Openings openings = openings_for(seed, row);
    if (parts.back().empty() && openings.back() != Script{{"process"}}) parts.back() = parts[1];
    const bool stays_alone = row.options.warning_options_last && std::ranges::any_of(parts, has_warning_option);
    Openings& scripts = scripts_by_openings.try_emplace({openings, stays_alone ? seed : 0}, openings).first->second;
    for (size_t i = 0; i < processes; ++i) {
      if (parts[i].empty()) continue;
      scripts[i].push_back({"case", std::to_string(seed)});
      if (notes_on(row).lists_kernels_at_random) scripts[i].push_back({"any-order"});
      scripts[i].insert(scripts[i].end(), parts[i].begin(), parts[i].end());
    }
  }
  Script whole;
  for (const auto& [openings, scripts] : scripts_by_openings) {
    for (const Script& script : scripts) whole.insert(whole.end(), script.begin(), script.end());
  }

  std::ranges::move(cases_with_edits(seeds_for_edits, {}, row), std::back_inserter(whole));
  return whole;
}

Script script_with_edits(uint64_t first, size_t count, const EditPlan& plan, const DriverRow& row) {
  std::vector<uint64_t> seeds(count);
  std::iota(seeds.begin(), seeds.end(), first);
  return cases_with_edits(seeds, plan, row);
}

}  // namespace clkiln
