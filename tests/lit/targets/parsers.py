"""Usage: parsers.py FOLDER IDLE_THREADS. The standard library's pure-Python parsers."""

import configparser
import email
import html.parser
import shlex
import sys

import timed_rounds

HAS_TOML = sys.version_info >= (3, 11)
if HAS_TOML:
    import tomllib

INI = "".join(f'[part{n}]\nname = "item {n}"\nsizes = [1, 2, {n}]\n' for n in range(10))
PAGE = "".join(f'<li class="row"><a href="/{n}">item &amp; {n}</a></li>' for n in range(20))
MAIL = "".join(f"X-Field-{n}: value {n}\n" for n in range(20)) + "\n" + "A line.\n" * 20
WORDS = "run --name 'two words' --level=3 " * 5


def parse():
    if HAS_TOML:
        tomllib.loads(INI)
    configparser.ConfigParser().read_string(INI)
    html.parser.HTMLParser().feed(PAGE)
    email.message_from_string(MAIL)
    shlex.split(WORDS)


timed_rounds.repeat(parse)
