"""The checks of the manual must catch what they are for. Run by `python3 -m unittest` in this folder."""

import tempfile
import unittest
from pathlib import Path

from check_pages import Page, block_fault, joined, link_fault
from public_names import public_names

HEADER = """// class commented {
namespace mixwell::inline MIXWELL_ABI {
namespace detail {
struct hidden {};
}  // namespace detail

template <class T, bool Small = (sizeof(T) < 8)>
  requires std::copyable<T>
class shown : public base<T> {
 public:
  void member() { puts("}"); }
};
template <>
struct shown<int> {};
template <class T> [[nodiscard]] std::vector<T> function(T x = 1'000) { return {x}; }
inline decltype(auto) deduced();
inline bool operator<(shown<int> a, shown<int> b);
enum class choice : char { a, b };
using alias = shown<char>;
inline constexpr double constant{1};
concept quality = true;
}  // namespace mixwell::inline MIXWELL_ABI

namespace std {
struct foreign;
}  // namespace std
"""


class Checks(unittest.TestCase):
    def write(self, name: str, text: str) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, name)
        path.write_text(text, encoding="utf-8")
        return path

    def test_names(self) -> None:
        found = public_names(self.write("a.hpp", HEADER).parent)
        self.assertEqual(
            set(found), {"shown", "function", "deduced", "choice", "alias", "constant", "quality"}
        )

    def test_listings(self) -> None:
        def fault(text: str) -> str:
            block = Page(self.write("a.md", f"```{text}\n```\n")).blocks[0]
            return block_fault(block, [joined(["  one();", "  two();", "  three();"])]) or ""

        self.assertEqual(fault("cpp\ntwo();\n    three();"), "")
        self.assertIn("line 3: three();", fault("cpp\none();\nthree();"))
        self.assertIn("line 2: two", fault("cpp\ntwo"))
        self.assertIn("must be labelled", fault("\none();"))
        self.assertIn("must be labelled", fault("c++\none();"))

    def test_links(self) -> None:
        page = Page(self.write("a.md", "# What does `f` do?\n```sh\n# comment\n```\n"))
        self.assertIsNone(link_fault(page, "a.md#what-does-f-do"))
        self.assertEqual(link_fault(page, "#comment"), "no such heading")
        self.assertEqual(link_fault(page, "b.md"), "no such file")
