# An exception in the plugin's own code ends a run, and the ticks taken so far are kept.
import os
from pathlib import Path

from harness import matrix
from harness.profiles import assert_runs_on, by_thread, sample
from harness.session import Session
from harness.target import Target

# Without the direct reader, every read is a callback.
os.environ["PYUNWIND_TEST_PREFIX"] = str(matrix.prefix() / "portable")

Path("sabotage.py").write_text("""
from pyunwind.system.corefile import CoreGaps  # which every read consults
from pyunwind.binding.sampler import Sampler
from pyunwind.sampling import profile_ids, progress, unwinder

def sabotage(owner, name, error, ticks=5):
    original, stopped, close = getattr(owner, name), Sampler.stopped, Sampler.close
    done = []
    def count(self, **causes):
        ending = stopped(self, **causes)
        done[:] = [self.progress()[0] >= ticks]
        return ending
    def fail(*arguments, **options):
        if any(done):
            raise error("sabotaged")
        return original(*arguments, **options)
    def restore(self):
        setattr(owner, name, original)
        Sampler.stopped, Sampler.close = stopped, close
        close(self)
    setattr(owner, name, fail)
    Sampler.stopped, Sampler.close = count, restore
""")
FAILED = "error", "OSError: sabotaged"

with Target("busy.py") as target, Session() as session:
    python = "python" if session.kind == "gdb" else "script"
    session.attach(target)
    session.run(f"{python} exec(open('sabotage.py').read())")
    for victim, options, expected in (
        ("CoreGaps, 'overlap', OSError", "--until-stop", FAILED),
        ("CoreGaps, 'overlap', KeyboardInterrupt", "--until-stop", ("interrupt", None)),
        ("CoreGaps, 'overlap', OSError", "5", FAILED),  # in the last look at thread names
        ("progress.ProgressLine, 'is_due', OSError", "--until-stop", FAILED),
        ("profile_ids.ProfileIds, 'translate', OSError", "5", FAILED),
        ("Sampler, 'resuming', OSError", "--until-stop", FAILED),
        (
            "unwinder._Unwinder, '_native_stack', OSError",
            "--until-stop --native",
            ("error", "the native unwind failed: sabotaged"),
        ),
    ):
        session.run(f"{python} sabotage({victim})")
        summary, rows = sample(session, f"{options} --rate 200")
        assert (summary["ended_by"], summary["detail"]) == expected, (victim, summary)
        assert by_thread(rows)["idler"] >= 5, (victim, summary, rows)
    assert sample(session, "3")[0]["ended_by"] == "count"
    assert_runs_on(session, target)
