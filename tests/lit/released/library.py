# Release 0.1's header still describes the library, and a program built with it runs.
# DEBUGGERS: gdb
import json
import re
import shutil

from harness import matrix
from harness.c_header import Header
from harness.outside import run
from harness.target import Target, compile_c

RELEASE = matrix.CHECKOUT / "tests/released/0.1"
# The library hands these out one at a time. The rest lie in arrays or in the caller's memory.
MAY_GROW = {"pyu_runtime_info", "pyu_thread", "pyu_tasks_view", "pyu_sampler_summary"}
# A caller may fill these too. The client's end at a guard page, so a read of a new member fails.
MAY_GROW |= {"pyu_catalog", "pyu_profile_view"}

lib = matrix.prefix() / "lib"
old, new = Header(RELEASE / "pyunwind.h"), Header(matrix.prefix() / "include/pyunwind.h")
for struct, members in old.members.items():
    assert members.items() <= new.members[struct].items(), (struct, new.members[struct])
    if "struct_size" in members:
        # An old caller's padding holds anything, and an old library demands zeros past its own end.
        end = old.size(struct)
        for name, member in new.members[struct].items():
            if name not in members:
                assert member.offset == end, f"{struct}.{name} must start at byte {end}"
                end += member.size
        assert end == new.size(struct), f"{struct} must not end in new padding"
    if struct in MAY_GROW or "struct_size" in members:
        del old.values[f"sizeof({struct})"]
assert old.values.items() <= new.values.items(), old.values.items() - new.values.items()
assert old.prototypes.keys() <= new.prototypes.keys()
new.compile("\n".join(old.prototypes.values()), "-fsyntax-only")  # a changed one conflicts

linking = [f"-L{lib}", "-lpyunwind", "-pthread", f"-Wl,-rpath,{lib}"]
client = compile_c(RELEASE / "client.c", *linking)
assert "[libpyunwind.so.0]" in run("readelf", "-d", client)
needed = re.findall(r"U (pyu_\w+)@PYUNWIND_0\.1\n", run("nm", "--dynamic", client))
assert set(needed) == set(old.prototypes), set(old.prototypes) - set(needed)
# Away from the old header, the same source finds today's.
source = shutil.copy(RELEASE / "client.c", "rebuilt.c")
run("cc", "-Wall", "-Werror", f"-I{new.path.parent}", "-o", "rebuilt", source, *linking)

with Target("tasks.py", "2") as target:
    target.wait_until_paused()
    facts = {}
    for line in run(client, target.pid).splitlines():
        label, *words = line.split("\t")
        facts.setdefault(label, []).append(words)
    threads = json.loads((target.folder / "oracle.json").read_text())["threads"]
    tasks = json.loads((target.folder / "tasks.json").read_text())
    version = run(target.executable, "-c", "import sys; print(sys.hexversion)")

assert facts["version"] == [version.split()]
stacks = {str(t["tid"]): [f"{name}:{line}" for name, _, line in t["frames"]] for t in threads}
names = {str(thread["tid"]): thread["name"] for thread in threads}
assert sorted(facts["thread"]) == sorted([tid, names[tid], *stacks[tid]] for tid in stacks)
assert ["WORKERS", "2"] in facts["variable"] and ["name", "'pong'"] in facts["variable"]
assert sorted(facts["task"]) == sorted(
    [address, str(len(task["awaited_by"])), task["name"]]
    + [f"{name}:{line}" for name, line in task["frames"] or ()]
    for address, task in tasks.items()
)
for label in ("sampled", "reread"):
    assert sorted(facts[label]) == sorted([tid, "3", *stacks[tid]] for tid in stacks), label
for tid, samples, *frames in facts["native"]:
    assert samples == "3" and [frame.split(":")[0] for frame in frames[:2]] == ["inner", "outer"]
    assert [frame for frame in frames if frame in stacks[tid]] == stacks[tid], frames
