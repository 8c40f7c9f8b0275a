"""A process's place in a distributed job, as the job's launcher put it in the environment."""

from __future__ import annotations

from typing import Callable

# The innermost launcher comes first: srun may start mpirun, and either may start torchrun.
_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID")


def rank_in(variable: Callable[[str], str | None]) -> int | None:
    for name in _VARIABLES:
        value = variable(name) or ""
        is_number = value.isascii() and value.isdigit() and len(value) < 10
        # Any program may have a variable named RANK.
        if is_number and (name != "RANK" or variable("WORLD_SIZE")):
            return int(value)
    return None
