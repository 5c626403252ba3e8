#!/usr/bin/env python3
"""Writes the API reference, a page for each folder of include/gpuok, from the declarations and their /// comments.

It relies on clang-format's layout: a declaration ends with the line that closes its last bracket.
"""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parent.parent / "include/gpuok"
TITLES = {
    "core": "Results and errors",
    "device": "Devices",
    "memory": "Owners and views",
    "runtime": "Streams, events and kernels",
    "blas": "BLAS",
    "fft": "Fourier transforms",
    "random": "Random numbers",
    "graph": "Graphs",
}
INDEX = """# API reference

`./dev reference` writes these pages from the headers. All names are in namespace `gpuok`.

The signatures leave out `noexcept`, `[[nodiscard]]`, and the last parameter `Where where = Where::current()`, which
gives an error its caller's line.

| Page | Names |
|---|---|
"""
CLASS = re.compile(r"^(?:class|struct) (?:\[\[\w+\]\] )?(\w+)(?: final)?(?:\s+: public ([\w:]+)[^{]*)? \{$", re.MULTILINE)
NOISE = re.compile(
    r"\[\[.*?\]\] |\s+noexcept|\binline |GPUOK_HOST_DEVICE |\s*// NOLINT.*|(,\s+)?Where \w+ = Where::current\(\)"
    r"| /\*\w+\*/"
)
INTERNAL = re.compile(r"\b(detail|engine|device|graph)::|\b(Layout|StreamRef|Call|Place|Access)\b")
PLUMBING = re.compile(
    r"^(static_assert|friend|~|using [\w:<>]+;|(\w+)\((const )?\2&)|operator=\(|= (delete|default);|^(class|struct) \w+;",
    re.MULTILINE,
)


@dataclass
class Declaration:
    text: str
    comment: str
    hidden: bool  # It lies in a namespace that is not for users.
    name: str = ""  # These three are a class's.
    base: str = ""
    members: list = field(default_factory=list)


def code_of(line):
    return re.sub(r'"(\\.|[^"\\])*"|\'.\'|//.*', "", line).rstrip()


def is_whole(code):
    return sum(map(code.count, "({")) == sum(map(code.count, ")}")) and code.endswith((";", "}"))


def without_body(text):
    """A function up to its body or its initialisers. Anything else is whole."""
    depth = 0
    for at, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        after_parameters = re.search(r"\)[^()=]*\s$", text[:at])
        if depth == 0 and after_parameters and re.match(r"\{|: ", text[at:]) and text.rstrip().endswith("}"):
            return text[:at].rstrip() + ";"
    return text


def parse(lines, visible=True):
    found, comment, namespaces = [], [], []
    lines = iter(lines)
    for line in lines:
        bare = line.strip()
        if bare.startswith("///"):
            comment.append(bare[4:])
            continue
        hidden = any(name not in ("gpuok", "gpuok::debug") for name in namespaces)
        if bare.startswith("#"):
            while line.endswith("\\"):
                line = next(lines)
            if comment:
                found.append(Declaration(bare[: bare.index(")") + 1], " ".join(comment), hidden))
        elif opened := re.match(r"namespace ?([\w:]*) \{", bare):
            namespaces.append(opened[1])
        elif bare.startswith("}"):
            namespaces.pop()
        elif bare in ("public:", "protected:", "private:"):
            visible = bare == "public:"
        elif bare and not bare.startswith("//"):
            whole = [line]
            while not is_whole("".join(map(code_of, whole))):
                whole.append(next(lines))
            if visible:
                prefix = "// In namespace gpuok::debug.\n" * (namespaces == ["gpuok::debug"] and bool(comment))
                found.append(declaration(prefix + textwrap.dedent("\n".join(whole)), " ".join(comment), hidden))
        comment = []
    return found


def declaration(text, comment, hidden):
    head = CLASS.search(text)
    is_plain_struct = head and head[0].startswith("struct") and not re.search(r"\)[^;\n]*\{", text[head.end() :])
    if "struct std::" in text:
        return Declaration(text[: text.index(" : ")] + ";", comment, hidden)
    if not head or is_plain_struct:
        return Declaration(without_body(text), comment, hidden)
    members = parse(text[head.end() :].splitlines()[:-1], visible=head[0].startswith("struct"))
    title = re.sub(r"(\s+: public [^{]*)? \{$", ";", text[: head.end()])
    return Declaration(title, comment, hidden, head[1], (head[2] or "").split("::")[-1], members)


def is_for_users(item):
    if re.search(r"Lease|struct detail::|\(State\*", item.text) and not item.name:
        return False
    signature = re.sub(r"^template <.*>\n(\s+requires.*\n)?", "", item.text)
    return bool(item.comment) or not (PLUMBING.search(signature) or INTERNAL.search(signature))


def render(items):
    """Each comment follows its declaration, and those without one that come next."""
    groups = []
    for item in filter(is_for_users, items):
        if item.comment or not groups or item.name or not same_subject(groups[-1], item):
            groups.append([])
        groups[-1].append(item)
    for group in groups:
        yield "```c++\n" + "\n".join(realigned(NOISE.sub("", item.text)) for item in group) + "\n```"
        if group[0].comment:
            yield textwrap.fill(group[0].comment, 120)


def same_subject(group, item):
    def name(each):
        return re.findall(r"(\w+)\(", each.text.replace("requires(", ""))[:1]

    return not group[0].name and (not group[0].comment or name(group[0]) == name(item))


def realigned(text):
    """Continued lines were aligned with words that have gone."""
    return re.sub(r",\n {8,}", ",\n    ", text)


def members_of(item, classes):
    """With those that it inherits from a class that users do not name, unless that one only stores its value."""
    base = classes.get(item.base)
    return (members_of(base, classes) if base and base.hidden and base.name not in ("Factor", "Held") else []) + item.members


def main():
    parsed = {path: parse(path.read_text().splitlines()) for path in sorted(HEADERS.glob("*/*.*"))}
    classes = {item.name: item for items in parsed.values() for item in items if item.name}
    index = INDEX
    for folder, title in TITLES.items():
        page, names = [f"# {title}"], []
        for path, items in parsed.items():
            items = [item for item in items if not item.hidden and is_for_users(item)]
            if path.parent.name != folder or not items:
                continue
            page.append(f"## `<gpuok/{folder}/{path.name}>`")
            page += render([item for item in items if not item.name])
            for item in (item for item in items if item.name):
                names.append(f"[`{item.name}`]({folder}.md#{item.name.lower()})")
                page += [f"### {item.name}", *render([item]), *render(members_of(item, classes))]
        (HERE / f"{folder}.md").write_text("\n\n".join(page) + "\n")
        index += f"| [{title}]({folder}.md) | {', '.join(names)} |\n"
    (HERE / "README.md").write_text(index)


main()
