def scale(long value):
    cdef long result = value * 3
    return result
