"""Lists the names that the headers declare in namespace mixwell, outside of any namespace `detail`.

It reads tokens and matches brackets, which takes a second where a compiler's syntax tree takes a minute. That
is enough because no macro declares anything. A declaration whose name it cannot find is an error.
"""

import re
from collections.abc import Iterator
from pathlib import Path

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\])*" | (?<!\w)'(?:\\.|[^'\\])+'
        | ^\#(?:\\\n|[^\n])* | \[\[[\w:, ]+\]\][ ]?""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
TOKEN = re.compile(r"\w+|::|->|[<>=!]=|\S")
CLOSER = {"(": ")", "[": "]", "{": "}", "<": ">"}


def without_comments(text: str) -> str:
    return NOT_CODE.sub(lambda found: found[0] if found[0].startswith("// namespace") else "", text)


def outer_tokens(code: str) -> Iterator[str]:
    """The tokens outside of all brackets, with the opening bracket standing for each group."""
    awaited: list[str] = []
    for token in TOKEN.findall(code):
        if not awaited:
            yield token
        if awaited and token == awaited[-1]:
            awaited.pop()
        elif token in CLOSER and (token != "<" or set(awaited) <= {">"}):
            awaited.append(CLOSER[token])


def declared_name(code: str) -> str | None:
    """What one declaration names; None for a template head, operator, specialisation or member."""
    tokens = list(outer_tokens(code))
    while tokens[:2] == ["template", "<"]:
        del tokens[:2]
    if tokens[:1] in ([], ["requires"]):
        return None
    for at, token in enumerate(tokens):
        if token in ("operator", "static_assert", "namespace"):
            return None
        if token in ("struct", "class", "concept") and tokens[at + 1] != "class":
            return None if tokens[at + 2] in ("<", "::") else tokens[at + 1]
        if token in ("(", "=", "{", ";", ":", "[") and tokens[at - 1] not in ("decltype", "alignas"):
            if tokens[at - 1] == "<" or (tokens[at - 2] == "::" and tokens[0] != "using"):
                return None
            if tokens[at - 1].isidentifier():
                return tokens[at - 1]
            break
    raise ValueError(f"cannot find the name in: {code[:200]}")


def declarations(text: str) -> Iterator[tuple[list[str], str]]:
    """Each declaration at namespace scope, with the namespaces around it."""
    namespaces: list[str] = []
    # Formatted code starts these in the first column, and nothing else there but closing brackets.
    for piece in re.split(r"\n(?=[^\s})]|\}\s*// namespace)", without_comments(text)):
        if opened := re.match(r"namespace ([\w: ]*)\{", piece):
            namespaces.append(re.sub(r"::inline \w+| ", "", opened[1]))
        elif re.match(r"\}\s*// namespace", piece):
            namespaces.pop()
        elif piece.strip():
            yield [name for names in namespaces for name in names.split("::") if name], piece


def public_names(include: Path) -> dict[str, Path]:
    """Each name, as a user would write it after `mixwell::`, with the first header that declares it."""
    names: dict[str, Path] = {}
    for header in sorted(include.rglob("*.hpp")):
        for namespaces, code in declarations(header.read_text(encoding="utf-8")):
            if namespaces[:1] == ["mixwell"] and "detail" not in namespaces and (name := declared_name(code)):
                names.setdefault("::".join([*namespaces[1:], name]), header.relative_to(include))
    return names
