# The debugger's own path rules and sysroot find the sources of a core from another machine.
# REQUIRES: kernel-cores
# DEBUGGERS: gdb lldb gdb-10 lldb-14
import shutil
from pathlib import Path

from harness.session import Session
from harness.target import Target

RAN = "park(order, 600)"


def assert_found(session, count):
    assert session.run("py-stack all").count(RAN) == count
    assert (RAN in session.run("py-profile p.folded --lines handler")) == bool(count)


with Target("redeployed.py", "app") as target:
    core = target.dump_core().rename("core")
    there, copy, root = target.folder, Path("a copy").resolve(), Path("root").resolve()
    copy.mkdir()
    for name in ("app.py", "bundle.zip"):
        (there / name).rename(copy / name)
    shutil.copytree(copy, root / "release")
    link = root / there.relative_to("/")
    link.parent.mkdir(parents=True)
    link.symlink_to("/release")
    Path("p.folded").write_text(f"t;handler ({there}/app.py:4) 1\n")

    with Session() as session:
        is_gdb = session.kind == "gdb"
        session.open_core(core, target.executable)
        assert_found(session, 0)
        rule = "set substitute-path" if is_gdb else "settings set target.source-map"
        session.run(f'{rule} {there} "{copy}"')
        assert_found(session, 2)

    with Session() as session:
        if is_gdb:
            session.open_core(core, target.executable)
        session.run(
            f"set sysroot {root}" if is_gdb else f"platform select remote-linux --sysroot {root}"
        )
        if not is_gdb:
            session.open_core(core, target.executable)
        assert_found(session, 2)
