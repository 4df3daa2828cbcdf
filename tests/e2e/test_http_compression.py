"""Large replies are compressed for the clients that ask, and mean the same either way."""

import gzip
import re

import pytest

ROWS = "/v1/datasets/obs/rows"
GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture
def loaded(hymet, server):
    rows = "".join(f"S{n},2024-07-01,{n * 7919 % 100003}\n" for n in range(60_000))
    hymet("load", "obs", hymet.write("rows.csv", "station,time,x\n" + rows))
    return server


@pytest.mark.parametrize("form", ["json", "csv", "geojson", "netcdf"])
def test_a_miss_and_a_hit_unpack_to_the_plain_reply(loaded, form):
    packed = [loaded.get(ROWS, format=form, headers=GZIP) for _ in range(2)]
    plain = loaded.get(ROWS, format=form)
    assert (plain.headers["Content-Encoding"], plain.headers["Vary"]) == (None, "Accept-Encoding")
    for answer in packed:
        assert answer.headers["Content-Encoding"] == "gzip"
        assert gzip.decompress(answer.body) == plain.body
        assert len(answer.body) < len(plain.body) / 2


def test_only_what_is_large_and_asked_for_is_compressed(loaded):
    def coding(accepted, method="GET", limit=2000, **rest):
        headers = {"Accept-Encoding": accepted}
        answer = loaded.request(method, ROWS, headers=headers, limit=limit, **rest)
        return answer.headers["Content-Encoding"]

    for accepted in ("GZIP", "deflate, gzip;q=0.5, br", "*", "*;q=0, gzip"):
        assert coding(accepted) == coding(accepted, "HEAD") == "gzip"
    for accepted in ("", "identity", "br", "gzip;q=0", "gzip; q=0.000, *"):
        assert coding(accepted) is None
    assert coding("gzip", limit=3) is coding("gzip", format="xlsx") is None


def test_tags_still_validate(loaded):
    tag = loaded.get(ROWS, headers=GZIP).headers["ETag"]
    assert tag.startswith("W/")
    for headers in (GZIP, {}):
        again = loaded.get(ROWS, headers=headers | {"If-None-Match": tag}, status=304)
        assert (again.headers["ETag"], again.headers["Vary"]) == (tag, "Accept-Encoding")
        assert again.headers["Content-Encoding"] is None


def test_archived_files_go_as_they_are_so_that_ranges_hold(server):
    content = b"a line of text\n" * 10_000
    server.write("PUT", "/v1/files/a.txt", content, status=201)
    assert server.get("/v1/files/a.txt", headers=GZIP).body == content
    part = server.get("/v1/files/a.txt", headers=GZIP | {"Range": "bytes=5-99999"}, status=206)
    assert part.body == content[5:100_000]


def test_a_strong_tag_becomes_weak_with_compression(server):
    page = server.get("/", headers={"Accept": "text/html"}).text
    path = "/" + re.search(r"console/[^\"]+\.js", page)[0]
    plain, packed = server.get(path), server.get(path, headers=GZIP)
    assert gzip.decompress(packed.body) == plain.body
    tag = packed.headers["ETag"]
    assert tag == "W/" + plain.headers["ETag"]
    assert (
        server.get(path, headers=GZIP | {"If-None-Match": tag}, status=304).headers["ETag"] == tag
    )
