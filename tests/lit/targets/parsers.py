"""An ordinary program: the standard library's pure-Python parsers. Needs Python 3.11, for tomllib.

It appends the time to the file `rounds`, as a double, after each round of work.
"""

import configparser
import email
import html.parser
import os
import shlex
import struct
import time

import handshake
import tomllib

INI = "".join(f'[part{n}]\nname = "item {n}"\nsizes = [1, 2, {n}]\n' for n in range(10))
PAGE = "".join(f'<li class="row"><a href="/{n}">item &amp; {n}</a></li>' for n in range(20))
MAIL = "".join(f"X-Field-{n}: value {n}\n" for n in range(20)) + "\n" + "A line.\n" * 20
WORDS = "run --name 'two words' --level=3 " * 5


def parse():
    tomllib.loads(INI)
    configparser.ConfigParser().read_string(INI)
    html.parser.HTMLParser().feed(PAGE)
    email.message_from_string(MAIL)
    shlex.split(WORDS)


def main():
    for _ in range(50):
        parse()
    log = os.open(os.path.join(handshake.FOLDER, "rounds"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    handshake.announce()
    while True:
        parse()
        os.write(log, struct.pack("d", time.monotonic()))


main()
