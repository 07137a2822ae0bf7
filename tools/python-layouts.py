#!/usr/bin/env python3
"""usage: tools/python-layouts.py PYTHON... >plugins/runtimes/python/layouts.inc

Derives a row of offsets from the headers of each interpreter. Since 3.13 a process publishes its
offsets, and the row says where in _Py_DebugOffsets each of them is.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

PUBLISHED = {
    "interpreters": "runtime_state.interpreters_head",
    "gil_holder": "interpreter_state.gil_runtime_state_holder",
    "threads": "interpreter_state.threads_head",
    "thread_next": "thread_state.next",
    "thread_id": "thread_state.thread_id",
    "thread_frame": "thread_state.current_frame",
    "frame_caller": "interpreter_frame.previous",
    "frame_code": "interpreter_frame.executable",
    "frame_instruction": "interpreter_frame.instr_ptr",
    "frame_kind": "interpreter_frame.owner",
    "object_type": "pyobject.ob_type",
    "code_name": "code_object.qualname",
    "code_file": "code_object.filename",
    "code_first_line": "code_object.firstlineno",
    "code_lines": "code_object.linetable",
    "code_instructions": "code_object.co_code_adaptive",
    "text_length": "unicode_object.length",
    "text_state": "unicode_object.state",
    "text_ascii": "unicode_object.asciiobject_size",
    "bytes_length": "bytes_object.ob_size",
    "bytes_data": "bytes_object.ob_sval",
}
PUBLISHED_SINCE_3_14 = {
    "frame_copy": "interpreter_frame.tlbc_index",
    "code_copies": "code_object.co_tlbc",
}


def members(minor: int) -> dict[str, str]:
    """For each field of `struct layout` that the version has, the arguments of offsetof."""
    if minor >= 13:
        published = PUBLISHED | (PUBLISHED_SINCE_3_14 if minor >= 14 else {})
        return {name: f"_Py_DebugOffsets, {member}" for name, member in published.items()}
    found = {
        "interpreters": "_PyRuntimeState, interpreters.head",
        "gil_holder": "_PyRuntimeState, gilstate.tstate_current",
        "threads": "PyInterpreterState, tstate_head",
        "thread_next": "PyThreadState, next",
        "thread_id": "PyThreadState, thread_id",
        "thread_frame": "PyThreadState, frame",
        "frame_caller": "PyFrameObject, f_back",
        "frame_code": "PyFrameObject, f_code",
        "frame_instruction": "PyFrameObject, f_lasti",
        "object_type": "PyObject, ob_type",
        "code_name": "PyCodeObject, co_name",
        "code_file": "PyCodeObject, co_filename",
        "code_first_line": "PyCodeObject, co_firstlineno",
        "code_lines": "PyCodeObject, co_lnotab" if minor == 9 else "PyCodeObject, co_linetable",
        "text_length": "PyASCIIObject, length",
        "text_state": "PyASCIIObject, state",
        "text_ascii": "PyCompactUnicodeObject, utf8_length",
        "bytes_length": "PyVarObject, ob_size",
        "bytes_data": "PyBytesObject, ob_sval",
    }
    if minor >= 11:
        found |= {
            "threads": "PyInterpreterState, threads.head",
            "thread_frame": "PyThreadState, cframe",
            "call_frame": "_PyCFrame, current_frame",
            "call_caller": "_PyCFrame, previous",
            "frame_caller": "_PyInterpreterFrame, previous",
            "frame_code": "_PyInterpreterFrame, f_code",
            "frame_instruction": "_PyInterpreterFrame, prev_instr",
            "frame_kind": "_PyInterpreterFrame, is_entry",
            "code_name": "PyCodeObject, co_qualname",
            "code_instructions": "PyCodeObject, co_code_adaptive",
        }
    if minor >= 12:
        found["gil_holder"] = "PyInterpreterState, _gil.last_holder"
        found["frame_kind"] = "_PyInterpreterFrame, owner"
    return found


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def row(python: str) -> str:
    query = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"
    version, headers = output(python, "-c", query).strip().split(" ", 1)
    minor = int(version)
    includes = ["Python.h", "stddef.h", "internal/pycore_runtime.h", "internal/pycore_interp.h"]
    includes += ["frameobject.h"] + ["internal/pycore_frame.h"] * (minor >= 11)
    source = "".join(f"#include <{name}>\n" for name in includes) + "int main(void) {\n"
    for name, member in members(minor).items():
        source += f'printf("    .{name} = %zu,\\n", offsetof({member}));\n'
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/offsets"
        Path(f"{program}.c").write_text(source + "}\n")
        output("cc", "-DPy_BUILD_CORE", "-I", headers, f"{program}.c", "-o", program)
        return f"[{minor}] = {{\n{output(program)}}},"


if __name__ == "__main__":
    print("/* By minor version. tools/python-layouts.py writes this file. */")
    print("\n".join(row(python) for python in sys.argv[1:]))
