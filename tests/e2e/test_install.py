"""An installed hymet works away from the checkout. Nothing here installs into the machine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*words, **rest):
    done = subprocess.run(words, capture_output=True, text=True, check=False, **rest)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def loaded_packages():
    """Those that the sources name for the libraries which they load at run time."""
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.?pp"))
    return set(re.findall(r'\.so[.\d]*",\s*"([^"]+)"', sources))


def check_installation(hymet, start_server, folder, prefix):
    """`folder` has the files that are meant for `prefix`."""
    hymet.program = folder / "bin/hymet"
    assert "RUNPATH" not in run("readelf", "--dynamic", hymet.program)
    server = start_server("demo")
    assert len(server.get("/v1/datasets/surface/rows", latest="true").json["rows"]) > 3000
    assert server.get("/", headers={"Accept": "text/html"}).body
    hymet("query", "surface", "--latest", "-o", "now.nc")
    assert (hymet.folder / "now.nc").read_bytes().startswith(b"CDF")
    unit = (folder / "lib/systemd/system/hymet.service").read_text()
    assert f'ExecStart="{prefix}/bin/hymet" serve' in unit
    assert "--day-ends HH:MM" in run("man", "--local-file", folder / "share/man/man1/hymet.1.gz")
    assert completed(folder / "share/bash-completion/completions/hymet", "que") == ["query"]
    assert (folder / "share/doc/hymet/docs/dependencies.md").exists()
    bundled = json.loads((ROOT / "web/package.json").read_text())["dependencies"]
    assert {path.stem for path in folder.glob("share/doc/hymet/third-party/*")} == set(bundled)


def completed(script, line):
    words = " ".join(map(json.dumps, ["hymet", *line.split(" ")]))
    call = f"COMP_WORDS=({words}); COMP_CWORD={line.count(' ') + 1}; _hymet; echo ${{COMPREPLY[@]}}"
    return run("bash", "-c", f'source "$0"; {call}', script).split()


def packaged(hymet):
    run("cpack", "--config", hymet.program.with_name("CPackConfig.cmake"), "-B", hymet.folder)
    (package,) = hymet.folder.glob("hymet_*.deb")
    return package


def test_the_package_declares_what_it_needs_and_runs_the_demo(hymet, start_server):
    package = packaged(hymet)
    needs = {each.split()[0] for each in run("dpkg-deb", "-f", package, "Depends").split(",")}
    assert needs >= {"libc6", "liblmdb0", "libeccodes0", "tzdata", *loaded_packages()}
    run("dpkg-query", "--show", *needs)  # each is the name of a real package
    run("dpkg-deb", "--extract", package, hymet.folder / "root")
    check_installation(hymet, start_server, hymet.folder / "root/usr", "/usr")


# Runs in a mount namespace, where every change to the machine falls on an overlay. systemd itself
# is not running there, so the script does what the unit asks of it.
LIFE_OF_THE_PACKAGE = r"""
for folder in etc usr var; do
  mkdir -p upper/$folder work/$folder
  mount -t overlay -o lowerdir=/$folder,upperdir=$PWD/upper/$folder,workdir=$PWD/work/$folder \
    overlay /$folder
done
mount -t tmpfs tmpfs /run
unit=/usr/lib/systemd/system/hymet.service
enabled=/etc/systemd/system/multi-user.target.wants/hymet.service
setting() { sed -n "s/^$1=//p" $unit; }

apt-get install --yes --quiet "$1"
test ! -L $enabled
test -z "$(systemd-analyze verify $unit 2>&1 | tee -a /dev/stderr | grep hymet)"
systemctl enable hymet
test -L $enabled

as_service="setpriv --reuid $(setting User) --regid $(setting Group) --clear-groups --no-new-privs"
install -d -o hymet -g hymet -m "$(setting StateDirectoryMode)" "/var/lib/$(setting StateDirectory)"
log=$PWD/log
cd "$(setting WorkingDirectory)"
export $(setting Environment) HYMET_LISTEN=127.0.0.1:0
: >"$log"
eval "start=($(setting ExecStart))"
$as_service "${start[@]}" >>"$log" 2>&1 &
trap "kill $!" EXIT
until url=$(grep -o 'http://[0-9.:]*' "$log"); do kill -0 $!; sleep 0.05; done
token=$($as_service hymet token create loader --scope write)
printf 'station,time,TEM\nA,2024-07-01,21.5\n' |
  curl --fail -H "Authorization: Bearer $token" --data-binary @- "$url/v1/datasets/obs/rows"
trap - EXIT
kill $!
wait $!

apt-get install --yes --quiet --reinstall "$1"
test -L $enabled
apt-get purge --yes --quiet hymet
test ! -e /usr/bin/hymet -a ! -e $unit -a ! -L $enabled
dpkg --install "$1"
$as_service hymet query obs
"""


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="mounting takes root")
def test_the_package_installs_serves_and_leaves_the_store_when_purged(hymet):
    script = ["bash", "-eux", "-c", LIFE_OF_THE_PACKAGE, "bash", packaged(hymet)]
    printed = run("unshare", "--mount", *script, cwd=hymet.folder, timeout=900)
    assert "The store in /var/lib/hymet and the user hymet are kept." in printed
    assert printed.endswith("A,2024-07-01,21.5\n")


@pytest.mark.long
def test_a_clone_installs_and_runs_the_demo(hymet, start_server):
    clone, stage = hymet.folder / "clone", hymet.folder / "stage"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "install", "PREFIX=/opt/hymet", f"DESTDIR={stage}", cwd=clone)
    run("rm", "-rf", clone)
    check_installation(hymet, start_server, stage / "opt/hymet", "/opt/hymet")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sta", "stations status"),
        ("--store x stations l", "load ls"),
        ("query obs --da", "--day-ends"),
        ("query obs --format ", "csv geojson json netcdf svg xlsx"),
        ("load obs ", ""),  # which leaves file names to the shell
        ("--store ", ""),
    ],
)
def test_completion(hymet, line, expected):
    assert completed(hymet.write("hymet.bash", hymet("completion")), line) == expected.split()


def test_the_manual_page_is_sound(hymet):
    words = ["man", "--warnings", "--local-file", hymet.write("hymet.1", hymet("manual"))]
    env = hymet.env | {"LC_ALL": "C.UTF-8", "MANWIDTH": "200"}
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert hymet("query", "--help").partition("Example:")[2].strip() in done.stdout


def test_every_library_that_is_loaded_is_documented():
    page = (ROOT / "docs/dependencies.md").read_text()
    assert [name for name in loaded_packages() if f"`{name}`" not in page] == []
