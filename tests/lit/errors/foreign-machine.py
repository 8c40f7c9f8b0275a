# A 32-bit or big-endian target is refused, not misread. Each is a minimal core made here.
# PYTHONS: system
# DEBUGGERS: gdb-multiarch lldb
import struct
from pathlib import Path

from harness.session import Session

ET_CORE, PT_LOAD, PT_NOTE, NT_PRSTATUS = 4, 1, 4, 1
EM_386, EM_S390, EM_AARCH64 = 3, 22, 183


def make_core(machine, bits, order, status_size):
    """One thread with zeroed registers, and one page of memory."""
    word, header_size, entry_size = ("I", 52, 32) if bits == 32 else ("Q", 64, 56)
    status = bytearray(status_size)
    struct.pack_into(f"{order}h", status, 12, 6)  # the signal
    struct.pack_into(f"{order}i", status, 16 + bits // 4, 1234)  # the thread id
    note = struct.pack(f"{order}3I8s", 5, len(status), NT_PRSTATUS, b"CORE") + status

    def segment(kind, offset, address, size):
        if bits == 32:
            return struct.pack(f"{order}8I", kind, offset, address, 0, size, size, 6, 4)
        return struct.pack(f"{order}2I6Q", kind, 6, offset, address, 0, size, size, 4)

    ident = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1, 3])
    fields = (ET_CORE, machine, 1, 0, header_size, 0, 0, header_size, entry_size, 2, 0, 0, 0)
    head = struct.pack(f"{order}16s2HI3{word}I6H", ident, *fields)
    head += segment(PT_NOTE, header_size + 2 * entry_size, 0, len(note))
    head += segment(PT_LOAD, 4096, 0x10000, 4096)
    return (head + note).ljust(8192, b"\0")


for cause, core in (
    ("32-bit", make_core(EM_386, 32, "<", 144)),
    ("big-endian", make_core(EM_S390, 64, ">", 336)),
    ("big-endian", make_core(EM_AARCH64, 64, ">", 392)),
):
    Path("foreign.core").write_bytes(core)
    with Session() as session:
        session.open_core("foreign.core")
        for command in ("py-stack", "py-stack all --json", "py-info"):
            assert cause in session.fail(command)
