# A session keeps the runtime, and gives no stale answer after anything that changes the process.
# A second inferior, of another version, keeps its own all the while.
# DEBUGGERS: gdb lldb gdb-10 lldb-14
import subprocess
from pathlib import Path

from harness import matrix
from harness.kept import Openings
from harness.session import Session
from harness.target import Target

library, oldest = Path("empty.so").resolve(), matrix.find_python("3.8")
subprocess.run(["cc", "-shared", "-o", library, "-xc", "/dev/null"], check=True)
target = Target("changes.py", library, oldest)


def check(function, runtimes):
    """Returns the main thread. Each look also reads the other inferior, which has not changed."""
    found = session.json("py-stack all --locals --json")
    main = found["threads"][0]
    assert (found["python"]["version"], main["tid"]) == (facts["version"], facts["pid"]), found
    assert main["frames"][0]["function"] == function, main
    assert openings.since() == (runtimes, 1)
    session.select_target(1)
    assert session.json("py-stack all --json") == bystander
    assert openings.since() == (0, 1)
    session.select_target(0)
    return found["threads"]


def write(address, letter, way):
    Path("letter").write_text(letter)
    if way == "outside":
        with open(f"/proc/{facts['pid']}/mem", "r+b", buffering=0) as memory:
            memory.seek(address)
            memory.write(letter.encode())
    elif session.kind == "gdb" and way == "file":
        session.run(f"restore letter binary {address}")
    elif session.kind == "gdb":
        session.run(f"set var *(char *){address} = {ord(letter)}")
    else:
        data = f"-i letter {address}" if way == "file" else f"{address} {ord(letter):x}"
        session.run(f"memory write {data}")


with Target("service.py", python=matrix.find_python("3.11")) as other, Session() as session:
    openings = Openings(session)
    if session.kind == "lldb":
        session.run("settings set target.process.stop-on-exec false")
    session.launch(target, "getppid")
    facts = target.receive()
    session.add_target()
    session.attach(other)
    bystander = session.json("py-stack all --json")
    assert bystander["python"]["version"].startswith("3.11.") and openings.since() == (1, 1)
    session.select_target(0)

    check("start", runtimes=1)
    session.fail("py-stack nobody")
    assert openings.since() == (0, 1)

    for letter, way in zip("abc", ("value", "file", "outside")):
        write(facts["word"], letter, way)
        write(facts["name"], letter, way)
        [main] = check("start", runtimes=0)
        assert main["name"] == f"{letter}ame", main
        assert main["frames"][0]["locals"]["word"] == f"bytearray(b'{letter}ld')", main

    session.resume()
    assert check("with_thread", runtimes=0)[1]["name"] == "newcomer"
    session.resume()
    check("with_library", runtimes=1)
    session.resume()
    check("without_library", runtimes=1)

    session.resume()
    before, facts = facts, target.receive()
    assert facts["pid"] == before["pid"] and facts["version"] != before["version"]
    check("start", runtimes=1)

    # The interpreter ends while the process and its libraries stay.
    session.break_at("_exit")
    session.resume()
    assert session.json("py-stack all --json")["phase"] == "finalized"
    openings.since()

    session.kill()
    if session.kind == "gdb":  # which has followed the exec to the other file
        session.run(f'file "{target.executable}"')
    session.run(session.dialect.start)
    facts = target.receive()
    assert facts["pid"] != before["pid"]
    check("start", runtimes=1)
    session.kill()
    session.select_target(1)
    session.detach()
