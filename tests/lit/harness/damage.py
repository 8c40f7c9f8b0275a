"""Damages a core in place, at the words that pyunwind reads."""

import contextlib
import json
import os
import struct

MASK = 2**64 - 1
_PT_LOAD = 1
_WORDS_IN_A_CORE = (1, 2, 4, 8, 16, 32, 64)
_WORDS_OF_A_READ = 512
# Sizes on either side of the library's limits and of each integer's range.
_SIZES = [2**bits + step for bits in (14, 20, 24, 26, 28, 30, 31, 32, 47, 63) for step in (-1, 0)]


class Core:
    """An ELF core, and the (address, size) of each read that a clean run made."""

    def __init__(self, file, reads):
        self._descriptor = file.fileno()
        table, count = struct.unpack("<32xQ16xH6x", os.pread(self._descriptor, 64, 0))
        headers = struct.iter_unpack("<I4xQQ8xQ16x", os.pread(self._descriptor, 56 * count, table))
        self._segments = [rest for kind, *rest in headers if kind == _PT_LOAD]
        # A read's size stands for its kind of struct. Choosing a kind first gives the few thread
        # states as much damage as the many strings.
        kinds = {}
        for address, size in reads:
            stop = min(address + size, address + 8 * _WORDS_OF_A_READ)
            if words := [at for at in range(address & ~7, stop, 8) if self._offset(at)]:
                kinds.setdefault(size, []).append(words)
        self._kinds = [
            reads for reads in kinds.values() for _ in range(1 + len(reads).bit_length())
        ]
        self.word_count = len({at for reads in kinds.values() for words in reads for at in words})

    def _offset(self, address):
        for offset, start, size in self._segments:
            if start <= address <= start + size - 8:
                return offset + address - start
        return None

    def _load(self, address):
        return int.from_bytes(os.pread(self._descriptor, 8, self._offset(address)), "little")

    def _store(self, address, word):
        os.pwrite(self._descriptor, word.to_bytes(8, "little"), self._offset(address))

    def _choose(self, rng):
        """An address, and a nasty word for it."""
        kind = rng.choice(self._kinds)
        words = rng.choice(kind)
        place = max(rng.choices(range(len(words)), k=2), key=lambda at: self._load(words[at]) > 0)
        address, twin = words[place], rng.choice(kind)
        old = self._load(address)
        shift = rng.choice([0, 32])
        choices = [
            0,
            -1,
            rng.choice(_SIZES),
            old & ~(0xFFFFFFFF << shift) | (rng.choice(_SIZES) & 0xFFFFFFFF) << shift,
            old + rng.choice([-8, 8]),
            old + rng.choice([-1, 1]),
            old ^ 1 << rng.randrange(64),
            rng.choice([address, words[0]]),  # itself
            twin[0],  # another of its kind, which makes cycles
            self._load(twin[min(place, len(twin) - 1)]),  # the same field of that one
            rng.choice(rng.choice(self._kinds))[0],  # something else altogether
        ]
        return address, rng.choice(choices) & MASK

    @contextlib.contextmanager
    def damaged(self, rng):
        """Yields the changed words by address, and then puts the old ones back."""
        changes = dict(self._choose(rng) for _ in range(rng.choice(_WORDS_IN_A_CORE)))
        before = {address: self._load(address) for address in changes}
        for address, word in changes.items():
            self._store(address, word)
        yield changes
        for address, word in before.items():
            self._store(address, word)


@contextlib.contextmanager
def damaged_file(path, offsets, rng):
    """Spoils one in twenty of the words at those offsets, and then puts them back."""
    with open(path, "r+b", buffering=0) as file:
        before = os.pread(file.fileno(), len(offsets), offsets.start)
        for at in rng.sample(range(0, len(offsets) - 7, 8), len(offsets) // 160):
            old = int.from_bytes(before[at : at + 8], "little")
            word = rng.choice([0, -1, old + 8, old ^ 1 << rng.randrange(64), rng.choice(_SIZES)])
            os.pwrite(file.fileno(), (word & MASK).to_bytes(8, "little"), offsets.start + at)
        yield
        os.pwrite(file.fileno(), before, offsets.start)


def assert_launcher_copes(launcher, core, *words):
    """It must answer, or give a clear error. Returns how it ended."""
    ended = launcher.attempt("stack", core, "--native", "--locals", "--json", *words)
    if ended.status == 1:
        assert "a bug in" not in ended.errors and ended.errors.count("\n") == 2, ended
    else:
        assert ended.status in (0, 3) and json.loads(ended.output)["schema"] == 1, ended
    return ended
