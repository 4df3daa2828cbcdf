"""Reads a store's observations without hymet, following docs/formats/tables.md."""

import io
import json
from decimal import Decimal

import lmdb
import xxhash

STATES = {1: "trace", 21: "missing", 22: "not_observed", 23: "calm", 24: "variable", 25: None}
PRESENCE, FIRST_ELEMENT, OUTRANKED, PAGE = 0, 9, 32, 1024


def checksum(data):
    return (xxhash.xxh3_64_intdigest(data) & 0xFFFFFFFF).to_bytes(4, "little")


def unseal(data):
    assert checksum(data[:-4]) == data[-4:]
    return Bytes(data[:-4])


SHELVES = [
    *("meta", "catalog", "datasets", "definitions", "stations", "log", "sources"),
    *("directory", "tiles", "unpublished", "tail", "tail_sizes", "touches"),
]


def label(shelf, key):
    return bytes(byte ^ SHELVES.index(shelf) for byte in checksum(key))


def value_in(shelf, key, stored):
    assert stored[:4] == label(shelf, key)
    return Bytes((stored if shelf == "tiles" else unseal(stored).read())[4:])


class Bytes(io.BytesIO):
    def byte(self):
        return self.read(1)[0]

    def varint(self):
        byte = self.byte()
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def signed(self):
        zigzag = self.varint()
        return (zigzag >> 1) ^ -(zigzag & 1)

    def sized(self):
        return self.read(self.varint())

    def packed(self, count):
        least, width = self.signed(), self.byte()
        bits = int.from_bytes(self.read((count * width + 7) // 8), "little")
        return [least + (bits >> i * width) % (1 << width) for i in range(count)]

    def sequence(self, count):
        encoding = self.byte()
        if encoding == 0:
            return self.packed(count)
        values = []
        if encoding == 1:
            anchors, steps = self.packed((count + 31) // 32), self.packed(count)
            for i in range(count):
                values.append(values[-1] + steps[i] if i % 32 else anchors[i // 32])
            return values
        default, places = self.signed(), self.sized()
        listed = dict(zip(places, self.packed(len(places)), strict=True))
        for i in range(count):
            values.append(listed.get(i, values[-1] if encoding == 3 and i else default))
        return values

    def origins(self, count, of_tile):
        pairs = zip(self.sequence(count), self.sequence(count), strict=True)
        return [code and (of_tile if code == 1 else code - 1, mark) for code, mark in pairs]

    def section(self, runs, figure_count):
        """Each run's body and figures."""
        index = unseal(self.sized())
        offsets = index.packed(runs + 1)
        figures = zip(*[index.packed(runs) for _ in range(figure_count)], strict=True)
        checksums = [self.read(4) for _ in range(0, offsets[-1], PAGE)]
        bodies = self.read(offsets[-1])
        assert checksums == [checksum(bodies[at : at + PAGE]) for at in range(0, len(bodies), PAGE)]
        return [(bodies[offsets[run] : offsets[run + 1]], own) for run, own in enumerate(figures)]


def value_of(tag, payload, text):
    if tag >= 26:
        return text(payload).decode()
    return STATES[tag] if tag in STATES else Decimal(payload).scaleb(2 - tag)


def run_cells(body, count, of_tile):
    """Yields the row, value and own origin of each cell that is not absent."""
    data = Bytes(body)
    head, unusual = data.byte(), data.byte()
    data.read(head >> 6 & 1)
    factor = data.signed() if head & 128 else 1
    payloads = data.sequence(count)
    tags = data.sequence(count) if unusual else [head & 31] * count
    offsets, texts = (data.packed(data.varint()), data.sized()) if head & 32 else ([], b"")
    origins = data.origins(count, of_tile) if head & 64 else [0] * count
    for row, tag in enumerate(tags):
        if tag:
            value = value_of(
                tag, payloads[row] * factor, lambda p: texts[offsets[p] : offsets[p + 1]]
            )
            yield row, value, origins[row]


def row_set(data, of_tile):
    """Yields each row as its station, its time and {column: (value, origin)}."""
    index = unseal(data.sized())
    runs, column_count = index.varint(), index.varint()
    columns, offsets = index.packed(column_count), index.packed(column_count)
    sections = data.read()
    bodies = [Bytes(sections[offset:]).section(runs, 6) for offset in offsets]
    for run, (body, (station, count, *_, first, _)) in enumerate(Bytes(sections).section(runs, 8)):
        own = Bytes(body)
        step, skips, origins = own.signed(), own.sequence(count), own.origins(count, of_tile)
        rows = [{} for _ in range(count)]
        for column, section in zip(columns, bodies, strict=True):
            for row, value, origin in section[run][0] and run_cells(
                section[run][0], count, of_tile
            ):
                rows[row][column] = value, origin or origins[row]
        for i, cells in enumerate(rows):
            yield station, first + (i + skips[i]) * step, cells


def tail_rows(key, data):
    time, station, revision = (int.from_bytes(part) for part in (key[8:16], key[16:20], key[20:]))
    for _ in range(data.varint()):
        row_mark, cells = data.signed(), {}
        while head := data.varint():
            mark = data.signed() if head % 2 else row_mark
            word = data.signed()
            value = value_of(word & 31, word >> 5, lambda _: data.sized())
            cells[head // 2 - 1] = value, (revision, mark)
        yield station, time - (1 << 63), cells


def read_dataset(store, name, revision):
    """{(station, time, extra keys): {element: value}} as of a revision."""
    with lmdb.open(str(store / "tables"), readonly=True, lock=False, max_dbs=16) as tables:

        def records(database, prefix):
            handle = tables.open_db(database.encode(), create=False)
            with tables.begin(handle) as transaction:
                return {
                    key: value_in(database, key, stored)
                    for key, stored in transaction.cursor()
                    if key.startswith(prefix)
                }

        own = records("datasets", b"")[name.encode()].varint().to_bytes(4)
        definition = json.load(list(records("definitions", own).values())[-1])
        ids = []
        for data in records("stations", own).values():
            while data.tell() < len(data.getvalue()):
                ids.append(data.sized().decode())
        rows = [r for key, data in records("tail", own).items() for r in tail_rows(key, data)]
        tiles = records("tiles", b"")
        for entry in records("directory", own).values():
            _, _, tile, of_tile = entry.signed(), entry.signed(), entry.varint(), entry.varint()
            parts = tiles[tile.to_bytes(8)]
            for part in filter(None, (parts.sized(), parts.sized())):
                rows += row_set(Bytes(part), of_tile)

    versions = []
    for station, time, cells in rows:
        keys = tuple(cells.pop(1 + key, [None])[0] for key in range(len(definition["keys"])))
        for column, (value, (written, mark)) in cells.items():
            if written <= revision and not mark & OUTRANKED:
                versions.append((written, (ids[station], time, keys), column, value))
    table = {}
    for _, key, column, value in sorted(versions, key=lambda version: version[0]):
        table.setdefault(key, {})[column] = value
    names = dict(enumerate((element["name"] for element in definition["elements"]), FIRST_ELEMENT))
    return {
        key: {names[c]: value for c, value in cells.items() if c in names and value is not None}
        for key, cells in table.items()
        if cells.get(PRESENCE) == 1
    }
