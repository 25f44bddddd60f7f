// Tables and times on standard output.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Columns are as wide as their widest cell. Cells stay text, whatever they hold.
std::string table_text(const std::vector<Strings>& rows, std::string_view indent = "");
void print_table(const std::vector<Strings>& rows, std::string_view indent = "");
/// The same, but if a row would pass `width`, the last cell of each goes below it.
std::string table_within(size_t width, std::vector<Strings> rows);
/// Lines of at most `width`, of which all but the first start with `indent`. A command stays on one line if it is in
/// backticks, or ends a clause that fits one.
std::string wrapped(std::string_view text, size_t width, std::string_view indent);

/// Such as "1 build" and "2 builds".
std::string counted(int64_t count, std::string_view thing);
/// Local time, to the second.
std::string readable_date(Time time);

/// Writes, then renames, so that a failure leaves the old file. A device or a pipe is just written to.
void write_output(const std::string& path, std::string_view bytes);
/// Users' text, for an element or a quoted attribute.
std::string as_html(std::string_view text);

}  // namespace clkiln
