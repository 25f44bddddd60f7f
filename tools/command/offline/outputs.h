// The files that `clkiln build` writes.
#pragma once

#include "tools/command/offline/compilation.h"

namespace clkiln {

std::string as_platform_container(const Dispatch& cl, const std::vector<Product>& products);
/// A C array for each product. With several, each name ends in its device's.
std::string as_header(const std::string& name, const std::vector<Product>& products);
/// A rule for make and ninja.
std::string as_depfile(const Strings& outputs, const std::set<std::string>& prerequisites, bool always_stale);
/// Tells a product from the others in a file's or an array's name.
std::string distinct_name(const std::vector<Product>& products, size_t index);

}  // namespace clkiln
