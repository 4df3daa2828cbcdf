"""A plain in-memory table with hymet's rules on ranks: the reference for randomised tests.

A cell's place is (station, hour, level, element). A value is a Decimal, a text, MISSING, or None
where it has been withdrawn.
"""

from collections import Counter, defaultdict

MISSING = "NA"
MANUAL = 99


class MemoryTable:
    def __init__(self):
        self.revision = 0
        self.held = defaultdict(list)  # place: [(revision, value, rank)], as they took effect
        self.offers = defaultdict(list)  # place: [(rank, revision, value)], outranked ones too
        self.undos = {}

    def at(self, place, revision=None):
        """A cell's value and rank."""
        for since, value, rank in reversed(self.held.get(place, ())):
            if revision is None or since <= revision:
                return value, rank
        return None, 0

    def cells(self, revision=None):
        found = ((place, self.at(place, revision)[0]) for place in self.held)
        return {place: value for place, value in found if value is not None}

    def rows(self, revision=None):
        rows = defaultdict(dict)
        for place, value in self.cells(revision).items():
            rows[place[:3]][place[3]] = value
        return dict(sorted(rows.items()))

    def write(self, revision, cells, rank):
        """Applies {place: value}, and counts the outcomes as a load's report does."""
        self.revision = revision
        tally = Counter()
        for place, value in cells.items():
            old, old_rank = self.at(place)
            if value == old:
                tally["unchanged"] += 1
                if rank <= old_rank:
                    continue
            elif rank < old_rank:
                tally["outranked"] += 1
            else:
                tally["new" if old is None else "corrected"] += 1
            self.offers[place].append((rank, revision, value))
            if rank >= old_rank:
                self.held[place].append((revision, value, rank))
        return tally

    def undone(self):
        undone = set()
        for undo, target in sorted(self.undos.items(), reverse=True):
            if undo not in undone:
                undone.add(target)
        return undone

    def undo(self, revision, target):
        """Works out every cell afresh, from the writes that still count."""
        self.revision = revision
        self.undos[revision] = target
        undone = self.undone()
        for place, offers in self.offers.items():
            standing = [offer for offer in offers if offer[1] not in undone]
            rank, _, value = max(standing, default=(0, 0, None))
            if (value, rank) != self.at(place):
                self.held[place].append((revision, value, rank))
