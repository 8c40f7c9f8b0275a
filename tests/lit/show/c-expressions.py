# py-show --c reads C expressions, and neither writes, calls nor allocates in the target.
# DEBUGGERS: gdb lldb lldb-22
from pathlib import Path

from harness.extensions import build_extension
from harness.session import Session
from harness.target import Target

VALUE = [7, "\x1b[2J", {"key": None}]
READS = {
    "given": VALUE,
    "(given)": VALUE,
    "*&given": VALUE,
    "*(PyObject **) misled": VALUE,
    "&list->ob_base.ob_base": VALUE,
    "(PyObject *) ((unsigned long) given + 0x10 - 16)": VALUE,
    "list->ob_item[2]": VALUE[2],
    "*(list->ob_item + 1)": VALUE[1],
    "(list->ob_item + 1)[-1]": VALUE[0],
    "((PyListObject *) given)->ob_item[list->ob_base.ob_size - 1]": VALUE[2],
    "given->ob_type": list,
    "&_Py_NoneStruct": None,
}
REFUSED = (
    *("null = given", "list->ob_item[0] = given", "given++", "(--given)", "given += 1"),
    *("$rax = given", "$rax <<= 1", "(PyObject *) PyLong_FromLong(1000)", "(long) getpid()"),
    *('(PyObject *) "text"', "list->missing", "missing", "*given", "wild->ob_type", "given["),
)


def state():
    maps = Path(f"/proc/{pid}/maps").read_text()
    names = ["info locals", "info registers"] if is_gdb else ["frame variable", "register read"]
    return maps, [session.run(command) for command in names]


with Session(dwarf=True) as session:
    is_gdb = session.kind == "gdb"
    environment = build_extension("pointers.c", "-g")
    session.launch(Target("holding.py", environment=environment), "stop_here")
    session.run("up")
    pid = session.json("py-stack --json")["pid"]
    state()  # LLDB warns of some types as it first reads them
    before = state()
    for expression in REFUSED:
        session.fail(f"py-show --c {expression}")
    for expression, value in READS.items():
        assert session.run(f"py-show --c {expression}") == f"{value!r}\n", expression
    assert state() == before
    if is_gdb:
        for place in ("given", "$rax"):
            session.run(f"macro define SET ({place} = list)")
            assert "would change" in session.fail("py-show --c SET")
        assert state() == before
        session.run("set var null = given")
        assert session.run("py-show --c null") == f"{VALUE!r}\n"
