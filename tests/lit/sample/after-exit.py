# py-profile shows, compares and exports a profile whose target has exited.
import subprocess

from harness import matrix
from harness.profiles import assert_busy_profile, find_summary
from harness.session import Session
from harness.target import Target

PSTATS_REPORT = """
import pstats
stats = pstats.Stats("run.pstats")
stats.sort_stats("cumulative").print_stats().print_callers().print_callees()
print(sum(figures[0] for figures in stats.stats.values() if not figures[4]))
"""

with Target("busy.py") as target, Session() as session:
    assert "no profile yet" in session.fail("py-profile")
    session.attach(target)
    session.run("py-sample 50 -o old.folded")
    target.send("exit")
    summary = find_summary(session.run("py-sample --until-stop --json"))
    assert summary["ended_by"] == "exit"
    assert "no process" in session.fail("py-sample")
    session.load()

    assert "from old.folded" in session.run("py-profile old.folded")
    assert f"{summary['samples']} samples of 2 threads" in session.run("py-profile")
    assert "      hot " in session.run("py-profile --tree")
    assert "def hot(" in session.run("py-profile --lines hot")
    assert f"After: {summary['samples']} samples" in session.run("py-profile --diff old.folded")

    session.run("py-profile -o run.folded -o run.pstats")
    assert_busy_profile(summary, "run.folded")
    assert "No function's total share" in session.run("py-profile --diff run.folded --sort total")

for python in filter(None, map(matrix.find_python, matrix.expand(["oldest", "newest", "system"]))):
    report = subprocess.check_output([python, "-c", PSTATS_REPORT], text=True)
    assert "(hot)" in report and int(report.split()[-1]) == summary["samples"], report
