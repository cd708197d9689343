"""Counts words."""

import re
from collections import Counter


class Index:
    limit: int = 10

    def __init__(self, name, words=None):
        self.name = name
        self.counts = Counter(words or [])

    @property
    def top(self) -> list[str]:
        # Most common first.
        return [word for word, count in self.counts.most_common(self.limit) if count > 1]


def read(path, pattern="\\w+"):
    try:
        with open(path) as file:
            for line in file:
                if not line.strip():
                    continue
                yield from re.findall(pattern, line)
    except OSError as error:
        print(f"größe {path}: {error}")


index = Index("notes", read("notes.txt"))
print(index.top[0], {"size": len(index.counts)})
