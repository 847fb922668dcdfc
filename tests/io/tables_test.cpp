// The rules by which text becomes a table: examples of each, and generated tables in many dialects.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/table.hpp>

#include "io/generated_tables.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace mw = mixwell;

namespace {

mw::table parse_table(const std::string& text, const mw::table_format& format = {}) {
  std::istringstream in(text);
  return mw::table(in, format);
}

/// Such as `site=text y=1,NA,2`.
std::string describe_table(const mw::table& table) {
  std::ostringstream out;
  for (const std::string& name : table.names()) {
    out << (name == table.names()[0] ? "" : " ") << name << '=';
    try {
      const auto column = table.view(name);
      for (Eigen::Index i = 0; i < column.size(); ++i) {
        out << (i > 0 ? "," : "");
        std::isnan(column[i]) ? out << "NA" : out << column[i];
      }
    } catch (const std::runtime_error&) {
      out << "text";
    }
  }
  return out.str();
}

using text_pairs = std::vector<std::pair<std::string, std::string>>;

void check_tables(const text_pairs& cases, const mw::table_format& format = {}) {
  for (const auto& [text, expected] : cases) {
    INFO(text);
    std::string actual;
    CHECK_NOTHROW(actual = describe_table(parse_table(text, format)));
    CHECK(actual == expected);
  }
}

}  // namespace

TEST_CASE("an empty cell is missing, and so is a row of them") {
  check_tables({{"x,y\n1,\n,4\nNA,n/a\n", "x=1,NA,NA y=NA,4,NA"},
                {"x,y\n1,2\n,\n3,4\n", "x=1,NA,3 y=2,NA,4"},
                {"x\ty\n\t\n1\t2\n\t\n3\t4\n", "x=NA,1,NA,3 y=NA,2,NA,4"},
                {"x,y\n1,2\n\n  \n3,4\n,\n,\n", "x=1,3 y=2,4"},
                {"x,y\n1,2\n\"\",\"\"\n", "x=1,NA y=2,NA"},
                {",\n1,2\n", "V1=NA,1 V2=NA,2"},
                {"1,,3\n4,,6\n", "V1=1,4 V2=NA,NA V3=3,6"},
                {"y\n1.5\n\n2.5\n\"\"\n3.5\n\n", "y=1.5,NA,2.5,NA,3.5"},
                {"y\n\"\"\n1\n\"\"\n", "y=NA,1,NA"},
                {"y\r\r\n1\r\r\n2\r\r\n", "y=1,2"},
                {"x\n#N/A\n1\n2\n", "x=NA,1,2"},
                {"#N/A\n1\n2\n", "V1=NA,1,2"}});
}

TEST_CASE("below the header a label may start with a hash") {
  check_tables({{"sample,y\nA,1\n#2,2\n#3,3\nB,4\n", "sample=text y=1,2,3,4"},
                {"colour,x\n#ff0000,2\nblue,3\n", "colour=text x=2,3"},
                {"id,x\n\"# 1\",2\n\"# 2\",3\n", "id=text x=2,3"},
                {"#,x\n1,5\n2,6\n", "#=1,2 x=5,6"},
                {"#a,b\n# c\nx,y\n1,2\n# a note, with, commas\n3,4\n# end\n", "x=1,3 y=2,4"},
                {"# x y\n1 2\n3 4\n", "V1=1,3 V2=2,4"},
                {"lp__,x\n#1,2\n# 3, 4\n5,6\n", "lp__=5 x=6"}});
}

TEST_CASE("the header is the first full line, whatever the first row holds") {
  check_tables({{"site,y,z,note\nA,1,5,\nB,2,6,late\nC,3,7,\n", "site=text y=1,2,3 z=5,6,7 note=text"},
                {"site,y,z,note\nA,1,5,late\nB,2,6,\nC,3,7,\n", "site=text y=1,2,3 z=5,6,7 note=text"},
                {"site,y\nA,NA\nB,2\nC,3\n", "site=text y=NA,2,3"},
                {"site,y\nA,\nB,\nC,3\n", "site=text y=NA,NA,3"},
                {"x,y\n#DIV/0!,1\n2,3\n", "x=text y=1,3"},
                {"country,2019,2020\nA,1.5,2.5\nB,3.5,4.5\n", "country=text 2019=1.5,3.5 2020=2.5,4.5"},
                {"1990,2000,2010\n1,2,3\n", "1990=1 2000=2 2010=3"},
                {"2019,2020\n2018,2021\n", "V1=2019,2018 V2=2020,2021"},
                {"NA,EU\n1,2\n", "NA=1 EU=2"},
                {"x,y\n1,2,\n3,4,\n", "x=1,3 y=2,4"},
                {"x,y,\n1,2\n3,4\n", "x=1,3 y=2,4"},
                {"x,\n1,\n2,\n", "x=1,2"},
                {"Report 2024\nsite name,x\nNew York,1\n", "site name=text x=1"},
                {"sep=,\nx\n1\n", "x=1"},
                {"height, cm\n1\n2\n", "height, cm=1,2"},
                {"x,tags\n1,a;2\n3,b;4\n", "x=1,3 tags=text"},
                {"x,note\n1,room 1 2 3\n2,room 4 5 6\n", "x=1,2 note=text"}});
  check_tables({{"A,1\nB,2\n", "V1=text V2=1,2"}, {"A,\nB,2\n", "V1=text V2=NA,2"}}, {.header = false});
  check_tables({{"dose,10,20\nA,1,2\n", "dose=text 10=1 20=2"}}, {.header = true});
}

TEST_CASE("tables from R, pandas and spreadsheets need no options") {
  check_tables({{"\"\";\"x\";\"y\"\n\"1\";1,5;NA\n\"2\";1,234;2\n", "x=1.5,1.234 y=NA,2"},
                {"\"x\"\n\"1\" 1.5\n\"2\" NA\n", "x=1.5,NA"},
                {"\"x\",\"y\"\n\"a\",1,2\n\"b\",3,4\n", "x=1,3 y=2,4"},
                {"\"\",\"1\",\"2\"\n\"a\",5,6\n", "1=5 2=6"},
                {"\"n\" \"x\"\n\"1\" \"a \\\"b\\\" c\" 1\n\"2\" \"5\\\"\" 2\n", "n=text x=1,2"},
                {",0,1\n0,1.5,2\n1,3,4\n", "0=1.5,3 1=2,4"},
                {"\"x\"\n1,5\n-2,25\nNA\n", "x=1.5,-2.25,NA"},
                {"n,x\n\"a \\\"b\\\"\",1\n", "n=text x=1"},
                {" x y\n0 1.5 2\n1 3 4\n", "x=1.5,3 y=2,4"},
                {",0\n0,1.5\n", "0=1.5"},
                {"x,y\n\"1,5\",2\n\"2,25\",3\n", "x=1.5,2.25 y=2,3"},
                {"note,\"x\n(cm)\"\n\"a\n\n# b,\n7,8\",1\n\"C:\\\",2\n", "note=text x (cm)=1,2"}});
  check_tables({{"x\n1,500\n2\n", "x=1.5,2"}, {"x;y\n1,500;2\n", "x=1.5 y=2"}}, {.decimal_comma = true});
}

TEST_CASE("an ambiguous table is refused with the line, the value and the fix") {
  const text_pairs cases{
      {"A,1\nB,2\n", "line 1: 'A,1' may be names or data; set header"},
      {"A,NA\nB,2\n", "line 1: 'A,NA' may be names or data"},
      {"x,10,20\nA,1,2\n", "line 1: 'x,10,20' may be names or data"},
      {"A,2019,2020\nB,2017,2021\n", "line 1: 'A,2019,2020' may be names or data"},
      {"1.5,abc\n2,3\n", "line 1: '1.5,abc' may be names or data"},
      {"0,1\n0.5,2\n", "line 1: '0,1' may be names or data"},
      {"1.2.3\n4\n", "line 1: '1.2.3' may be names or data"},
      {"A,,\n1,2,3\n4,5,6\n", "line 1: 'A,,' has 1 filled fields"},
      {"7\n1,2,3\n4,5,6\n", "line 1: '7' has 1 filled fields"},
      {"x,y,z,note\n1,2,3\n4,5,6\n", "line 1: 'x,y,z,note' has 4 filled fields, but the rows below have 3"},
      {"site,x\nA,1,5\nB,2,5\n", "if commas are decimal marks, set decimal_comma"},
      {"x\n1\n2,5\n3\n4\n", "line 3: '2,5' is two fields in a table of one column"},
      {"x y\n1 2 3\n7 4 5\n", "line 3: the first column has no name, and '7'"},
      {"A title\n\"\"\nx\n1\n", "line 3: 'x' and line 1 could both name the columns"},
      {"x,y\nkg,m\n1,2\n", "line 2: 'kg,m' and line 1 could both name the columns; delete one"},
      {"x,y\n1,2\n# 3,4\n", "line 3: '# 3,4' may be a comment or a row; delete the line"},
      {"y,x\n1,2\n#3,4\n", "line 3: '#3' starts a row in a column of numbers"},
      {"x,y,z\n1,2,3\n,\n4,5,6\n", "line 3: there are 2 fields, but the table has 3"},
      {"x,n\n1,a\n2,\"b\n3,c\n4,d\n", "line 3: a quote opens a field and is not closed"},
      {"x,n\n1,a\n2,\"b\n3,\"c\"\n4,d\n", "line 3: a quote opens a field and is not closed"},
      {"n,x\na,1\nb,2\nTotal,3\n", "line 4: the last row is labelled 'Total' and holds the sum of column 2"},
      {"x;y\n1,234;2\n", "line 2: column 'x' has '1,234', whose comma may be a decimal mark or a thousands"},
      {"x;y\n1.234;2,5\n", "line 2: column 'x' has '1.234', but other numbers have a decimal comma"},
      {"x;y\n1,5;2.5\n", "line 2: column 'x' has '1,5', but other numbers have a decimal point"},
      {"x\n#DIV/0!\n1\n", "line 2: column 'x' has '#DIV/0!'"}};
  for (const auto& [text, cause] : cases) {
    INFO(text);
    CHECK_THROWS_WITH(parse_table(text)["x"], mentions(cause));
  }
  CHECK_THROWS_WITH(parse_table("#f00,1\nblue,2\n", {.header = false}),
                    mentions("line 1: '#f00,1' may be a comment or a row"));
}

TEST_CASE("generated tables read back in every dialect") {
  for (std::uint64_t seed = 0; seed < 6000; ++seed) {
    const mw::test::generated_table expected = mw::test::table_generator(seed).generate_table();
    INFO("seed " << seed << ":\n" << expected.text.substr(0, 600));
    const mw::table actual = parse_table(expected.text, {.decimal_comma = expected.needs_decimal_comma});
    REQUIRE(actual.names() == expected.names);
    REQUIRE(actual.rows() == expected.values.rows());
    for (Eigen::Index j = 0; j < expected.values.cols(); ++j) {
      if (expected.is_text[j]) continue;
      const Eigen::ArrayXd column = actual[expected.names[j]];
      const Eigen::ArrayXd written = expected.values.col(j);
      REQUIRE((column == written || (column.isNaN() && written.isNaN())).all());
    }
  }
}

TEST_CASE("the memory that reading allocates is linear in the size of the text") {
  const std::string pattern =
      GENERATE(as<std::string>(), "1,\"a\"\n", ",\n", "\n", "# note\n", "2,\"a\nb\"\n");
  const auto count_bytes = [&](std::size_t repeat_count) {
    std::string text = "x,note\n1,a\n";
    for (std::size_t i = 0; i < repeat_count; ++i) text += pattern;
    text += "3,b\n";
    return mw::test::allocations_in([&] { CHECK(parse_table(text)["x"].tail(1)[0] == 3); }).bytes;
  };
  CHECK(count_bytes(80'000) < 5 * count_bytes(20'000));
}

TEST_CASE("a real table with empty cells keeps every row") {
  const auto path = mw::test::data_file("faults/tables/allvar.csv");
  if (!path) return;
  const mw::table table = mw::read_table(*path);
  CHECK(table.rows() == 1254);
  CHECK(table["CD4PCT"].array().isNaN().count() == 179);
}
