# Tab on a real terminal. Each line is then entered, so that its result shows what Tab inserted.
# DEBUGGERS: gdb lldb gdb-18 lldb-21
import re
import subprocess
from pathlib import Path

from harness.target import Target
from harness.terminal import ESCAPE, Terminal

Path("a folder").mkdir()
Path("saved.folded").write_text("T;outer (a.py:1) 3\n")


def enter(keys):
    shown = terminal.run(keys)
    assert not re.search(r"Traceback|Exception|Internal error|\x1b\[41m", shown), shown
    return ESCAPE.sub("", shown)


def listed(keys):
    """What two Tabs show, before the line is rubbed out."""
    return enter(f"{keys}\t\t\x01\x0b#")


with Target("odd_names.py") as target, Terminal() as terminal:
    version = subprocess.check_output([terminal.argv[0], "--version"], text=True)
    asks_us = terminal.kind == "gdb" or int(re.search(r"\d+", version)[0]) > 19

    assert "no process" not in listed("py-stack ")
    assert "3 samples" in enter("py-profile sav\t--so\tto\t")
    assert "Wrote x" in enter("py-profile sav\t-o x --fo\tspee\t")
    assert "exception" in listed("py-sample --mode ")

    terminal.attach(target)
    assert '"schema"' in enter("py-stack 1 --js\t")
    offers = listed("py-sample --thread ")
    if asks_us:
        assert "MainThread" in offers and "name:7" in offers, offers
        assert "quit" not in offers and "`" not in offers, offers
        for keys, name in [
            ("Mai\t--limit 1", "MainThread"),
            ("'Mai\t", "MainThread"),
            ("req\t", "request handler"),
            ("request\\ h\t", "request handler"),
            ("it\t", 'it\'s "mine"'),
            ("name:7\t", "7"),
            ("grö\t", "größe"),
            ("größ\t --limit 1", "größe"),
        ] + [
            ('"req\t--limit 1', "request handler"),
            ("'request h\t", "request handler"),
            ("'it\t", 'it\'s "mine"'),
            ("it\\'s\t", 'it\'s "mine"'),
        ] * (terminal.kind == "gdb"):
            assert f'"{name}" (LWP' in enter(f"py-stack {keys}"), keys
        assert re.search(r"#\d +<module> at", enter("py-frame <mo\t"))
        assert re.search(r"#0 +park at", enter("py-frame pa\t"))
        enter("py-stack -o a\tnew.txt")
        assert "(LWP" in Path("a folder/new.txt").read_text()

    if terminal.kind == "lldb":
        # What registering the commands as aliases could break.
        enter("command alias mine py-stack 1 --limit 1 --json")
        assert '"locals"' in enter("mine --locals")
        assert "named '1+1'" in enter("py-stack `1+1`")
        assert '"run`1`" (LWP' in enter(r"py-stack run`\``1`\``")
        assert enter("py-info\n").count("Runtime:") == 1, "an empty line repeated the command"
    enter("continue &" if terminal.kind == "gdb" else "continue")
    assert not re.search("is running|error", listed("py-stack "))
    assert "is running" in enter("py-stack")
    target.process.kill()
    terminal.expect("terminated with signal|exited with status")  # not just one of its threads
