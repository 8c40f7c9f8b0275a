"""Crashes in C on one element of an array. Build tally.c first, as docs/guide.md shows."""

import numpy as np
import tally


def histogram(values: np.ndarray) -> np.ndarray:
    counts = np.zeros(5, np.int64)
    bins = (values // 10).astype(np.int64)
    tally.add(counts, bins)
    return counts


def report(readings: np.ndarray) -> None:
    for sensor in range(readings.shape[1]):
        print(histogram(readings[:, sensor]))


def load() -> np.ndarray:
    readings = np.arange(30_000).reshape(-1, 3) % 97 / 2
    readings[4711, 2] = -9999999999  # the sensor's mark for a missing reading
    return readings


if __name__ == "__main__":
    report(load())
