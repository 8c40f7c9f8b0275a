"""Announces the addresses of code objects that use each form of the line table."""

from handshake import announce, park

FAR = "\n" * 300
SOURCES = [
    "pass",
    f"for item in items:{FAR} total += item\nelse:{FAR} call(1,{FAR}2)",
    "value = " + " + ".join(f"name{number}" for number in range(150)) + "\nvalue += 1",
    "try:\n with lock as held:\n  work()\nexcept OSError as error:\n raise\nfinally:\n done()",
]
FILES = ["plain.py", "größe.py", "文字.py", "\U0001f40d\udcff.py"]

codes = [compile(source, file, "exec") for source, file in zip(SOURCES, FILES)]
codes.append((item for item in SOURCES).gi_code)
announce(codes=[id(code) for code in codes])
park()
