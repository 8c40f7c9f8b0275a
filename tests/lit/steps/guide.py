# The guide's session from Python into C is what the commands print.
import re

from harness import matrix
from harness.extensions import build_extension
from harness.session import Session

GUIDE = (matrix.CHECKOUT / "docs/guide.md").read_text()
[TRANSCRIPT] = re.findall(r"```\n(\(gdb\) py-break invoice.*?)```", GUIDE, re.DOTALL)
EXAMPLES = matrix.CHECKOUT / "examples"

variables = build_extension(EXAMPLES / "checksum.c", "-g")
argv = [matrix.find_python(matrix.this_python()), str(EXAMPLES / "invoice.py")]
with Session(dwarf=True) as session:
    for command in session.dialect.prepare(argv, variables, "log"):
        session.run(command)
    for step in TRANSCRIPT.split("(gdb) ")[1:]:
        command, _, expected = step.partition("\n")
        output = session.run(session.dialect.start if command == "run" else command)
        if command.startswith("py-"):
            assert output.replace(str(EXAMPLES), "...") == expected, expected
    session.kill()
