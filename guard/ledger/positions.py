"""How far a workspace's feed has come, and by which history.

A serial number alone cannot tell a view that the database was restored and then written to again.
So the store also keeps the last serial of each recent writer, and a writer takes a new name whenever
it finds that its own history is gone.
"""

from dataclasses import dataclass

# A view that has slept through this many new writers is simply read again.
_WRITERS_KEPT = 32


@dataclass(frozen=True, slots=True)
class Position:
    head: int = 0
    # `name:serial` pairs, the latest first.
    writers: str = ""

    def follows(self, earlier: "Position") -> bool:
        """Whether everything up to `earlier` is part of this history."""
        if not earlier.head:
            return True
        return self._serials().get(earlier.writers.partition(":")[0], 0) >= earlier.head

    def after(self, count: int, writer: str) -> "Position":
        head = self.head + count
        others = [f"{name}:{serial}" for name, serial in self._serials().items() if name != writer]
        return Position(head, " ".join([f"{writer}:{head}", *others[: _WRITERS_KEPT - 1]]))

    def _serials(self) -> dict[str, int]:
        pairs = (pair.split(":") for pair in self.writers.split())
        return {name: int(serial) for name, serial in pairs}
