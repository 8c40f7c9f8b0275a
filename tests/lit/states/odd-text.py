# A frame shows whatever its source file holds, and names stay text in any locale.
from harness.oracle import assert_stacks_match
from harness.profiles import read_folded
from harness.session import Session
from harness.target import Target


def expected_lines(in_ascii):
    def spelled(text):
        return ascii(text)[1:-1] if in_ascii else text

    return [
        "#1  missing at missing.py:3",
        "#2  short at short.py:3",
        "[the file has changed: it does not match the code that runs]",
        "#3  latin at latin.py:3",
        spelled("callee()  # caf\xe9"),
        "#4  sjis at sjis.py:3",
        spelled("callee()  # \u65e5"),
        "#5  bad at bad.py:3",
        "#6  cookie at cookie.py:3",
        r"#7  raw\udc80 at raw\udcff.py:3",
        r"callee()  # \x1b[2J",
        r"#8  esc\x1b[31m\x00;\u202e at new\x0aline.py:3",
        spelled("#9  gr\xfc\xdf\u65e5\U0001f40d at wide.py:3"),
    ]


for locale in ("C.UTF-8", "C"):
    with Target("odd_text.py") as target, Session(environment={"LC_ALL": locale}) as session:
        session.attach(target)
        assert_stacks_match(session, target)
        text = session.run("py-stack all")
        lines = [line.strip() for line in text.replace(f"{target.folder}/", "").split("\n")]
        assert "\n".join(expected_lines(locale == "C")) in "\n".join(lines)
        assert r'"odd\x07\udcfe' in text

        table = session.run("py-sample 5 -o p.folded")
        assert r"esc\x1b[31m\x00;\u202e" in table
        for output in (text, table):
            assert output.replace("\n", "").isprintable()
            assert output.isascii() or locale != "C"
        [(frames, samples)] = [row[1:] for row in read_folded("p.folded") if "odd" in row[0]]
        assert samples == 5 and frames[-9].startswith(r"esc\x1b[31m\x00\x3b"), frames
