"""MapReduce on MPI, with mapping, sending and reducing overlapped."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mpi:
    """The MPI runner, with other settings than the defaults that `runner="mpi"` has."""

    send_size: str | int = "1MB"  # what a mapper gathers for one reducer before it sends
    ratio: float = 1  # mappers for each reducer
    overlap: bool = True  # without it, nothing is sent until all mapping has ended

    def __str__(self) -> str:
        return "mpi"
