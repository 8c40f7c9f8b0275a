# A user who is not root builds a clone, installs it and packs it. The clone is then removed, and
# each tree does the main job from another folder than it was made for. GDB runs here too.
# DEBUGGERS: lldb
# PYTHONS: system
# NEEDS: git-checkout dpkg-dev gdb
import json
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

from harness.oracle import assert_stacks_match
from harness.outside import go_outside, run
from harness.profiles import assert_busy_profile, assert_runs_on
from harness.session import Session
from harness.target import Target

go_outside(__file__)
home = Path.cwd()
os.umask(0o077)  # which must not reach what is installed

run("cmake", "-S", "clone", "-B", "clone/build")
run("cmake", "--build", "clone/build")
run("cmake", "--install", "clone/build", "--prefix", "first")
run("cpack", "--config", "clone/build/CPackConfig.cmake", "-B", "packages")
shutil.rmtree("clone")

[tarball], [deb] = home.glob("packages/*.tar.gz"), home.glob("packages/*.deb")
trees = installed, from_tarball, from_deb = home / "moved here", home / "tar", home / "deb/usr"
os.rename("first", installed)
from_tarball.mkdir()
from_tarball.chmod(0o755)
run("tar", "-xpf", tarball, "-C", from_tarball, "--strip-components=1")
run("dpkg-deb", "--extract", deb, "deb")

depends = re.findall(r"(?:^|, )([\w.+-]+)", run("dpkg-deb", "--field", deb, "Depends"))
assert sorted(depends) == ["libc6", "libdw1", "libelf1", "libzstd1", "python3"], depends
assert {row.split()[1] for row in run("dpkg-deb", "--contents", deb).splitlines()} == {"root/root"}
assert not re.search("^drwx---", run("tar", "-tvf", tarball), re.MULTILINE)
contents = [sorted(path.relative_to(tree) for path in tree.rglob("*")) for tree in trees]
assert contents[0] == contents[1]
assert contents[2] == [path for path in contents[0] if "__pycache__" not in path.parts]
for tree in (installed, from_tarball):  # whose users may be unable to write bytecode
    trace = run("python3", "-ISBv", tree / "bin/pyunwind", "stack", "--help")
    loaded = re.findall(r"# code object from '?(.*share/pyunwind/.*?)'?$", trace, re.MULTILINE)
    assert loaded and all(path.endswith(".pyc") for path in loaded), loaded
for tree in trees:
    for path in (tree, *tree.rglob("*")):
        assert path.stat().st_mode & 0o777 in (0o644, 0o755), path
        if path.is_file() and not (tree == installed and ".so" in path.name):  # not stripped
            assert bytes(home) not in path.read_bytes(), f"{path} names the build's folder"

with Target("service.py") as service, Target("busy.py") as busy:
    for tree in trees:
        for debugger in ("gdb", "lldb"):
            os.environ.update(PYUNWIND_TEST_PREFIX=str(tree), PYUNWIND_TEST_DEBUGGER=debugger)
            with Session() as session:
                session.attach(service)
                assert_stacks_match(session, service)
                session.detach()
                session.attach(busy)
                summary = session.json("py-sample 100 --json -o p.folded -o p.html")
                assert_busy_profile(summary, "p.folded")
                assert "hot" in Path("p.html").read_text()  # its page is made of installed files
                assert_runs_on(session, busy)

        launcher, link = tree / "bin/pyunwind", home / "link"
        link.symlink_to(launcher.relative_to(home))
        shown = run(launcher, "stack", "-p", service.pid, "all", "--json")
        assert_stacks_match(SimpleNamespace(json=lambda _, shown=shown: json.loads(shown)), service)
        options = ["--debugger", "lldb", "100", "--json", "-o", "p.folded"]
        assert_busy_profile(json.loads(run(link, "sample", "-p", busy.pid, *options)), "p.folded")
        link.unlink()
