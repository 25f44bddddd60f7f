#include "tools/command/offline/kernel_display.h"

#include <nlohmann/json.hpp>

#include "runtime/model/options.h"
#include "tools/command/output.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/offline/flags_in_force.h"

namespace clkiln {
namespace {

using Json = nlohmann::ordered_json;

Json facts_of(const KernelInfo& kernel) {
  Json facts = Json::object();
  for (const auto& [name, values] : {std::pair{"required_work_group_size", kernel.required_work_group_size},
                                     {"work_group_size_hint", kernel.work_group_size_hint},
                                     {"walk_order", kernel.walk_order}}) {
    facts[name] = values.empty() ? Json() : Json(values);
  }
  facts["vector_type_hint"] = kernel.vector_type_hint.empty() ? Json() : Json(kernel.vector_type_hint);
  for (const auto& [name, count] : kernel.counts()) facts[name] = count ? Json(*count) : Json();
  return facts;
}

std::string kind_of(const KernelInfo& kernel) {
  return kernel.origin == KernelInfo::Origin::block    ? "block_kernel"
         : kernel.origin == KernelInfo::Origin::helper ? "helper_kernel"
                                                       : "kernel";
}

void print_kernel(const KernelInfo& kernel) {
  fmt::print("\n{} {}{}\n", replace_all(kind_of(kernel), "_", " "), printable(kernel.name),
             kernel.spills == true       ? "  ** SPILLS registers to memory **"
             : kernel.scratch_bytes > 0U ? "  ** uses scratch memory, for SPILLS or private arrays **"
                                         : "");
  std::vector<Strings> rows;
  const Json facts = facts_of(kernel);
  for (const auto& fact : facts.items()) {
    if (fact.value().is_null()) continue;
    rows.push_back({replace_all(fact.key(), "_", " "),
                    fact.value().is_string() ? fact.value().get<std::string>() : fact.value().dump()});
  }
  for (const ArgumentInfo& a : kernel.arguments) {
    const Strings words = split(join({a.address_space, a.access, a.qualifiers, a.type, a.name}, " "), " ");
    rows.push_back({fmt::format("argument {}", &a - kernel.arguments.data()),
                    words.empty() ? "not told without -cl-kernel-arg-info" : join(words, " ")});
  }
  print_table(rows, "  ");
  for (const auto& [title, text] : kernel.assembly) fmt::print("\n; {}\n{}", printable(title), text);
}

}  // namespace

void print_inspected(const std::vector<ProgramInfo>& programs) {
  for (const ProgramInfo& program : programs) {
    if (&program != programs.data()) std::puts("");
    print_table({{"target", program.target},
                 {"options", program.options},
                 {"in force", join(flags_in_force(program.options), " ")}});
    for (const bool own : {true, false}) {
      for (const KernelInfo& kernel : program.kernels) {
        if ((kernel.origin == KernelInfo::Origin::application) == own) print_kernel(kernel);
      }
    }
  }
}

void print_inspected_json(const std::vector<ProgramInfo>& programs) {
  Json all{{"targets", Json::array()},
           {"kernels", Json::array()},
           {"block_kernels", Json::array()},
           {"helper_kernels", Json::array()}};
  for (const ProgramInfo& program : programs) {
    all["targets"].push_back(
        {{"name", program.target}, {"options", program.options}, {"flags", flags_in_force(program.options)}});
    for (const KernelInfo& kernel : program.kernels) {
      Json item{{"name", kernel.name},
                {"target", program.target},
                {"spills", kernel.spills.has_value() ? Json(*kernel.spills) : Json()},
                {"arguments", Json::array()}};
      item.update(facts_of(kernel));
      for (const ArgumentInfo& a : kernel.arguments) {
        item["arguments"].push_back({{"name", a.name},
                                     {"type", a.type},
                                     {"base_type", a.base_type},
                                     {"address_space", a.address_space},
                                     {"access", a.access},
                                     {"qualifiers", a.qualifiers}});
      }
      for (const auto& [title, text] : kernel.assembly) item["assembly"].push_back({{"title", title}, {"text", text}});
      all[kind_of(kernel) + "s"].push_back(item);
    }
  }
  std::puts(all.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

}  // namespace clkiln
