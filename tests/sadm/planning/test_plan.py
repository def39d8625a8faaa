import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pikepdf
import pytest

import sadm
from tests import samples
from tests.helpers import ROOT, SADM, children_of, cli, marked
from tests.samples import write_tree
from tests.servers import on_slurm, wait_for

NAMES = ["two\nlines", "'\"`", "-rf", " $(touch pwned)", "caf\udce9", "{} & \\ *", "%a"]
NOTE = ["sh", "-c", 'printf "%s\\0" "$1" >> seen', "sh", "{}"]
OUT = "a plan's %j $HOME"


@pytest.fixture
def eligible():
    good = {f"{name}.png": samples.image("PNG") for name in NAMES} | {"a.wav": samples.wav()}
    good |= {f"{n}.pdf": samples.pdf(pages=1 + n * n) for n in range(6)}
    locked = samples.pdf(encryption=pikepdf.Encryption(user="x", owner="x"))
    write_tree("tree", good | {"cut.jpg": samples.photo()[:2000], "locked.pdf": locked})
    sadm.run("tree", output="4v.xml")
    return sorted(os.fsencode(os.path.abspath(f"tree/{name}")) for name in good)


def seen():
    return sorted(Path("seen").read_bytes().split(b"\0")[:-1])


def plan(scheduler, *options, command=NOTE, status=0):
    return cli(
        "plan", "4v.xml", "--for", scheduler, "--out", OUT, *options, "--", *command, status=status
    )


def test_a_local_run_goes_past_a_failure_and_then_does_only_what_is_left(eligible):
    picky = [
        "sh",
        "-c",
        f"case $1 in *lines*) test -e mended || exit 7;; esac; {NOTE[2]}",
        *NOTE[3:],
    ]
    done = plan("local", "--shards", "1", command=picky, status=3)
    assert "1 of 14 failed" in done.stderr and "assumed for document, image, audio" in done.stdout
    assert Path(OUT, "log/tier1-0.failed").read_text().startswith("7\t")
    assert len(seen()) == 13
    assert "has been started" in plan("local", "--shards", "2", command=picky, status=1).stderr
    Path("mended").touch()
    plan("local", "--shards", "1", command=picky)
    assert seen() == eligible and not Path("pwned").exists()
    aside = csv.DictReader(Path(OUT, "set-aside.csv").read_text().splitlines())
    assert [row["reason"][:9] for row in aside] == ["invalid: ", "encrypted"]


def test_slurm_processes_every_eligible_file_once(eligible, tmp_path_factory):
    home = tmp_path_factory.mktemp("slurm")
    command = [*SADM, "plan", "4v.xml", "--for", "slurm", "--out", OUT, "--shard-length", "2s"]
    twice = ["sh", "-c", '"$@" && "$0"', f"{OUT}/submit", *command, "--submit", "--", *NOTE]
    subprocess.run([*on_slurm(home), *twice], check=True, timeout=120)
    assert seen() == eligible
    tiers = json.loads(Path(OUT, "plan.json").read_text())["tiers"]
    jobs = (home / "jobs").read_text()
    assert jobs.count("JobState=COMPLETED") == 2 * sum(len(t["shards"]) for t in tiers) > 4
    assert set(re.findall(r"MinMemoryNode=(\d+)M", jobs)) == {str(t["memory_mb"]) for t in tiers}
    assert set(re.findall(r"TimeLimit=(\S+)", jobs)) == {"00:01:00"}


def test_htcondor_parses_its_files(eligible):
    htcondor = pytest.importorskip("htcondor2")
    result = sadm.plan("4v.xml", NOTE, scheduler="htcondor", out="out", shard_length="1s", cpus=2)
    for tier in result.tiers:
        parsed = htcondor.Submit(Path(f"out/{tier.name}.sub").read_text())
        assert (parsed["request_memory"], parsed["request_cpus"]) == (f"{tier.memory_mb}MB", "2")
        assert parsed.getQArgs() == str(len(tier.shards))
    assert not Path("seen").exists()


def test_kubernetes_schemas_accept_its_files(eligible):
    validator = pytest.importorskip("kubernetes_validate")
    assert "--image" in plan("kubernetes", status=2).stderr
    plan("kubernetes", "--image", "debian:12", "--shards", "3")
    for file in Path(OUT).glob("tier*.json"):
        job = json.loads(file.read_text())
        validator.validate(job, "1.33", strict=True)
        assert re.fullmatch(r"[a-z][a-z0-9-]{0,55}", job["metadata"]["name"])
        pod = job["spec"]["template"]["spec"]
        assert [volume["hostPath"]["path"] for volume in pod["volumes"]] == [os.getcwd()]
        for index in range(job["spec"]["completions"]):
            env, (container,) = os.environ | {"JOB_COMPLETION_INDEX": str(index)}, pod["containers"]
            subprocess.run(container["command"], cwd=container["workingDir"], env=env, check=True)
    assert seen() == eligible


def test_categories_and_limits(eligible):
    options = {"scheduler": "slurm", "out": "out"}
    assert sadm.plan("4v.xml", NOTE, categories=["Images,audio"], **options).files == 8
    limited = sadm.plan("4v.xml", NOTE, max_memory="200MB", max_time="1s", **options)
    assert (limited.files, limited.set_aside, limited.standing_cores > 0) == (8, 8, True)
    assert all(tier.memory_mb <= 200 and tier.seconds <= 1 for tier in limited.tiers)
    assert len(list(Path("out").glob("*.files"))) == sum(len(t.shards) for t in limited.tiers)


def test_calibration_measures_the_command_and_its_sample_counts_as_done(eligible):
    slow = ["sh", "-c", f"sleep 0.2; {NOTE[2]}", *NOTE[3:]]
    assert re.search("Costs: +measured", plan("local", "--calibrate", "7", command=slow).stdout)
    assert seen() == eligible
    again = sadm.plan("4v.xml", slow, scheduler="slurm", out="b", model=f"{OUT}/model.json")
    assert again.core_hours * 3600 >= 0.2 * 14 and again.peak_memory_mb == 32
    plan("local", "--model", f"{OUT}/model.json", command=slow)
    assert seen() == eligible


def test_a_killed_local_run_takes_its_work_with_it(eligible):
    command = [*SADM, "plan", "4v.xml", "--for", "local", "--out", "out", "--"]
    with subprocess.Popen(
        [*command, "sh", "-c", "touch up; sleep 99"], env=(env := marked("tmp"))
    ) as run:
        wait_for(Path("up").exists)
        run.kill()
    wait_for(lambda: not children_of(env["TMPDIR"]), 20)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda xml: xml[:-300], "cut short"),
        (lambda xml: "<fits/>", "not 4V XML"),
        (lambda xml: xml.replace("4v:1", "4v:2"), "upgrade sadm"),
        (lambda xml: re.sub("(?s)<files>.*</files>", "", xml), "without --summary"),
    ],
)
def test_xml_that_will_not_do(eligible, spoil, words):
    Path("4v.xml").write_text(spoil(Path("4v.xml").read_text()))
    assert words in plan("slurm", status=1).stderr
    assert not Path(OUT).exists()


def test_requests_that_would_do_harm(eligible):
    assert "run as code" in plan("slurm", command=["bash", "-ec", "gzip {}"], status=2).stderr
    assert (
        "failed on every" in plan("slurm", "--calibrate", "3", command=["false"], status=1).stderr
    )
    with pytest.raises(sadm.SadmError, match="not a plan or an empty folder"):
        sadm.plan("4v.xml", NOTE, scheduler="slurm", out="tree")


def test_the_manuals_own_reader(eligible, capsys):
    exec(re.search("(?s)```python(.*?)```", (ROOT / "docs/scheduling.md").read_text())[1], {})
    assert capsys.readouterr().out.count(f" {160 * 120 * 16}\n") == len(NAMES)
