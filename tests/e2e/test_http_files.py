"""The file archive over HTTP."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

CONTENT = random.Random(2).randbytes(3 << 20)


@pytest.mark.parametrize("name", ["雨量/7月 a+b%.csv", "a?b#c;d=e&f", 'say "hi"', "a/b\r\nc: d"])
def test_a_name_is_the_same_for_commands_and_servers(hymet, server, name):
    path = f"/v1/files/{quote(name)}"
    assert server.write("PUT", path, "bytes", status=201).json["name"] == name
    assert hymet("files", "get", name) == server.get(path).text == "bytes"


@pytest.mark.parametrize("name", ["../a", "a/%2e%2e/%2e%2e/b", "/etc/a", "a%00b"])
def test_a_name_that_could_leave_its_folder_is_refused(hymet, server, name):
    server.write("PUT", f"/v1/files/{name}", "x", status=400)
    assert hymet.rows("files", "ls") == []


def test_listings_equal_the_command_s(hymet, server):
    for hour in range(3):
        hymet.write(f"in/Z_SURF_I_57687_202407010{hour}0000_O_AWS_FTM.txt", str(hour))
    hymet("files", "add", "in")
    assert server.get("/v1/files").text == hymet("files", "ls", "--format", "json")
    words = ["--from", "2024-07-01T09:00+08:00", "--tz", "+08:00"]
    expected = hymet("files", "ls", *words)
    assert len(expected.splitlines()) == 3
    for query in (
        "from=2024-07-01T09:00+08:00&tz=+08:00",
        "from=2024-07-01+09:00&tz=%2B08:00",
        "from=2024-07-01+09%3A00%2B08%3A00&tz=+08:00",
        "from=2024-07-01+09:00+08:00&tz=+08:00",
    ):
        assert server.get(f"/v1/files?format=csv&{query}").text == expected


def test_versions_and_entity_tags(server):
    first = server.write("PUT", "/v1/files/a.txt", "one", status=201).headers["ETag"]
    revision = server.get("/v1/files").json["revision"]
    assert server.write("PUT", "/v1/files/a.txt", "one").json["outcome"] == "unchanged"
    held = {"If-None-Match": f'"other", W/{first}'}
    assert server.get("/v1/files/a.txt", headers=held, status=304).headers["ETag"] == first

    server.write("PUT", "/v1/files/a.txt", "two")
    assert server.get("/v1/files/a.txt", headers=held).text == "two"
    assert server.get("/v1/files/a.txt", as_of=revision).text == "one"
    server.get("/v1/files/a.txt", headers={"If-Match": first}, status=412)
    resumed = server.get("/v1/files/a.txt", headers={"Range": "bytes=1-", "If-Range": first})
    assert resumed.text == "two"


def test_ranges(server):
    server.write("PUT", "/v1/files/a", CONTENT, status=201)
    size = len(CONTENT)
    head = server.request("HEAD", "/v1/files/a").headers
    assert (head["Content-Length"], head["Accept-Ranges"]) == (str(size), "bytes")

    def fetch(wanted, status):
        return server.get("/v1/files/a", headers={"Range": f"bytes={wanted}"}, status=status)

    ranges = {"0-0": (0, 0), "5-": (5, size - 1), "-7": (size - 7, size - 1)}
    ranges |= {f"9-{size * 2}": (9, size - 1), f"-{size * 2}": (0, size - 1)}
    ranges |= {"1048570-2097160": (1048570, 2097160)}
    for wanted, (first, last) in ranges.items():
        part = fetch(wanted, 206)
        assert part.headers["Content-Range"] == f"bytes {first}-{last}/{size}"
        assert part.body == CONTENT[first : last + 1]
    for past_the_end in f"{size}-", "-0":
        assert fetch(past_the_end, 416).headers["Content-Range"] == f"bytes */{size}"
    for ignored in "0-1,5-6", "7-3", "-", "x":
        assert fetch(ignored, 200).body == CONTENT


def test_an_empty_file(server):
    server.write("PUT", "/v1/files/empty", b"", status=201)
    assert server.get("/v1/files/empty").body == b""


@pytest.mark.parametrize(
    ("count", "size"), [(250, 40), pytest.param(25_000, 500, marks=pytest.mark.long)]
)
def test_pages_give_each_file_once_while_more_arrive(hymet, server, count, size):
    names = [f"in/{number:05}" for number in range(count)]
    for name in names:
        hymet.write(name, name)
    hymet("files", "add", "in", "--time", "2024-07-01T00:00Z")
    seen = []
    link = f'</v1/files?limit={size}&order=time&tz=+08:00>; rel="next"'
    while link:
        page = server.get(re.fullmatch(r'<(.*)>; rel="next"', link)[1])
        seen += [row[0] for row in page.json["rows"]]
        link = page.headers["Link"]
        assert (link is None) == (page.json["next"] is None)
        server.write("PUT", f"/v1/files/in/999-{len(seen)}", "late", status=201)
    assert seen == names


def test_servers_see_each_other_s_concurrent_writes_at_once(hymet, start_server):
    servers = [start_server(), start_server()]
    assert all(server.writer for server in servers)

    def write_then_read(number):
        path = f"/v1/files/{number}.txt"
        servers[number % 2].write("PUT", path, str(number), status=201)
        return servers[1 - number % 2].get(path).text

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(write_then_read, range(200))) == [str(n) for n in range(200)]
    assert len(hymet.rows("files", "ls")) == 200
