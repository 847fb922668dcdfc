// What must hold of any bytes given to the readers. The seeded test and the fuzzer share it.
#pragma once

#include <cmath>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <mixwell/io/report.hpp>

#include "io/made_up.hpp"

namespace mixwell::test {

/// The text is refused by name, and the result is false; or else its draws survive an export bit for bit, and
/// make a page that no name can add a tag to. Anything else throws.
inline bool check_any_text(const std::string& text, const table_format& format) {
  const auto insist = [](bool ok, const char* what) {
    if (!ok) throw std::logic_error(what);
  };
  std::optional<run_view> read;
  try {
    read = draws_in(text, format);
  } catch (const std::runtime_error& error) {
    insist(std::string_view(error.what()).starts_with("the input"), "an error does not name its source");
    return false;
  }
  std::ostringstream exported;
  write_csv(*read, exported);
  const run_view again = draws_in(exported.str());
  insist(again.quantities().size() == read->quantities().size(), "an export lost a quantity");
  for (std::size_t i = 0; i < again.quantities().size(); ++i) {
    const Eigen::MatrixXd before = read->draws(i);
    const Eigen::MatrixXd after = again.draws(i);
    insist(before.rows() == after.rows() && before.cols() == after.cols(), "an export changed the shape");
    for (Eigen::Index k = 0; k < before.size(); ++k)
      insist(before(k) == after(k) || (std::isnan(before(k)) && std::isnan(after(k))),
             "an export changed a draw");
  }
  const std::string page = report_html(*read);
  insist(!page.contains("<script"), "a name became a tag");
  for (std::size_t at = page.find(" d='"); at != std::string::npos; at = page.find(" d='", at + 1))
    insist(page[page.find_first_of("n'", at + 4)] == '\'', "a path has a coordinate that is nan or inf");
  return true;
}

}  // namespace mixwell::test
