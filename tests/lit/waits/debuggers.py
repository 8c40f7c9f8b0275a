# Both debuggers show the waits, live and from cores, and so does the shell from a core.
# PYTHONS: 3.10 newest
# REQUIRES: kernel-cores
from harness.launcher import Launcher
from harness.process import wait_until_still
from harness.session import Session
from harness.waits import assert_waits_match, stuck_target

launcher = Launcher()
launcher.debugger = None
for scene in ((), ("gil",)):
    with stuck_target(*scene) as target, Session() as session:
        session.attach(target)
        assert_waits_match(session.json("py-stack all --json"), target.facts)
        # One thread leads to its own deadlock, and to no other.
        name = "callback" if scene else "patient joiner"
        assert len(session.json(f"py-stack '{name}' --json")["deadlocks"]) == bool(scene)
        if not scene:
            assert len(session.json("py-stack joined --json")["deadlocks"]) == 1
        session.detach()
        wait_until_still(target.pid)
        core = target.dump_core()
        session.open_core(core, target.executable)
        assert_waits_match(session.json("py-stack all --json"), target.facts)
        assert_waits_match(launcher.json("stack", core), target.facts)
        # Without the file, the debugger's registers must serve, as they do for a remote target.
        session.open_core(core, target.executable)
        core.unlink()
        assert_waits_match(session.json("py-stack all --json"), target.facts)
