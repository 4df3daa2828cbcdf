"""hymet.toml."""

import pytest


@pytest.mark.parametrize(
    ("toml", "line", "words"),
    [
        ("[limit]", 1, ["unknown key 'limit'", "Did you mean 'limits'?"]),
        ("[limits]\n\nfile_byte = 1", 3, ["'file_byte'", "Did you mean 'file_bytes'?"]),
        ("[limits]\nnesting = 0", 2, ["nesting needs a whole number"]),
        ("[limits]\nnesting = '8'", 2, ["nesting needs a whole number"]),
        ("[server]\nhost = ['a']", 2, ["Did you mean 'hosts'?"]),
        ("[server]\nhosts = 'a'", 2, ["needs a list"]),
        ("[rule]\nmatch = '*'", 1, ["[[rule]]"]),
        ("[[rule]]\ncode = 'X'", 1, ["needs match"]),
        ("[[rule]]\nmatch = '*'\nfodler = 'x'", 3, ["Did you mean 'folder'?"]),
        ("[[rule]]\nmatch = '*'\ncodec = 'deflat'", 3, ["Did you mean 'deflate'?"]),
        ("[[rule]]\nmatch = '*'\nfolder = '/a/../../b'", 3, ["'..'"]),
        ("[[rule]]\nmatch = '*'\npack = '../x'", 3, ["'..'"]),
        ("[[rule]]\nmatch = '*'\npack = 'x_%c'", 3, ["after %"]),
        ("[[rule]]\nmatch = '*'\nkeep = '6m'", 3, ["not a clear length", "in days"]),
        ("[[rule]]\nmatch = '*'\nkeep = '0d'", 3, ["not a clear length", "forever"]),
        ("[[rule]]\nmatch = '${HYMET_TEST_UNSET}'", 2, ["'HYMET_TEST_UNSET' is not set"]),
        ("\n[[rule]\n", 2, []),
    ],
)
def test_a_mistake_is_named_with_its_line(hymet, toml, line, words):
    hymet.write("store/hymet.toml", toml)
    message = hymet.error("files", "ls")
    for word in [f"hymet.toml, line {line}:", *words]:
        assert word in message


def test_values_come_from_the_environment(hymet):
    hymet.write("store/hymet.toml", "\ufeff[[rule]]\r\nmatch = '*'\r\ncode = 'A.${SITE}.1'\r\n")
    hymet.env["SITE"] = "${not expanded again}"
    hymet("files", "add", hymet.write("a.txt", "a"))
    assert hymet.rows("files", "ls")[0]["code"] == "A.${not expanded again}.1"


def test_only_commands_that_reach_a_database_need_its_password(hymet):
    source = 'url = "postgresql://a:${UNSET_PASSWORD}@127.0.0.1/b"\nsql = "select 1"\n'
    hymet.write("store/hymet.toml", f'[source.daily]\n{source}max_age = "1s"\ntags = ["dams"]\n')
    hymet("invalidate", "dams", "source:daily")
    assert hymet.rows("dataset", "ls") == []
    for words in (["source", "ls"], ["serve", "--listen", "127.0.0.1:0"]):
        assert "'UNSET_PASSWORD' is not set" in hymet.error(*words)
