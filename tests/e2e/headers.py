"""Reads what the SDK's headers declare."""

import re

# These lie inside other structs or a plugin's own variables, are passed by value, or are packed.
FIXED = {"pk_array", "pk_record", "pk_module_identity", "pk_change", "pk_walk", "pk_run_state"}
FIXED |= {"pk_shown", "pk_frame_use", "pk_memory_range", "pk_native_frame", "pk_step"}
FIXED |= {"pk_waker", "pk_symbolizer_instance"}
STRUCT = re.compile(r"^((?:typedef )?struct (pk_\w+) \{\n)(.*?)(^\}[ \w]*;)", re.M | re.S)


def code_of(folder, pattern="*.h"):
    text = "\n".join(path.read_text() for path in sorted(folder.glob(pattern)))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def includes(folder):
    return "".join(f"#include <profkit/{path.name}>\n" for path in sorted(folder.glob("*.h")))


def structs(folder):
    """{struct: [(field, declaration)]}"""
    found = {}
    for _, name, body, _ in STRUCT.findall(code_of(folder)):
        declarations = [" ".join(line.split()) for line in body.split(";") if line.strip()]
        fields = [re.search(r"\(\*(\w+)\)|(\w+)(\[.*)?$", line) for line in declarations]
        found[name] = [(field[1] or field[2], line) for field, line in zip(fields, declarations)]
    return found


def said_to_be_fixed(folder):
    """The structs whose comment says that they never grow."""
    text = " ".join(path.read_text() for path in folder.glob("*.h"))
    words = " ".join(word for word in text.split() if word != "*")
    return set(re.findall(r"It never grows\. \*/ typedef struct (\w+)", words))


def used_by_value(folder):
    """The structs that are a field, or an argument or result of a function pointer."""
    found = structs(folder)
    fields = " ".join(line for rows in found.values() for _, line in rows)
    return set(re.findall(r"\b(pk_\w+) [\w(]", fields)) & set(found)


def constants(folder):
    """Enumerators and numeric macros."""
    code = code_of(folder)
    return re.findall(r"^ +(PK_\w+) =", code, re.M) + re.findall(r"#define (PK_\w+) [\dU(]", code)


def texts(folder):
    """{macro: text}, such as the names of extensions."""
    return dict(re.findall(r'#define (PK_\w+) "(.*)"', code_of(folder)))


def names(folder):
    """Every public name, those of the static helpers too."""
    return set(re.findall(r"\b(?:pk|PK)_\w*[^\W_]\b", code_of(folder, "**/*.h")))


def grow(folder):
    """Rewrites the headers as a later release might: every struct that may grow does."""

    def grown(match):
        return match[1] + match[3] + "    uint64_t later[3];\n" * (match[2] not in FIXED) + match[4]

    for path in folder.glob("*.h"):
        path.write_text(STRUCT.sub(grown, path.read_text()))
