import contextlib
import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
import spinlabel
from programs import finish, run, start, wait_for
from recordings import labeled_points, read
from spinlabel.batch.cluster import private_environment
from spinlabel.batch.jobs import Job, plan, read_list, recipe


@pytest.fixture
def isolated(monkeypatch):
    if os.environ.get("SPINLABEL_ISOLATED") != "namespace":
        pytest.skip("Ray is started only in the network namespace of scripts/isolated")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    # pytest's folders are too long for the paths of Ray's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        yield


@pytest.fixture
def two_nodes(isolated):
    """A head and a second node, with one CPU each."""
    with private_environment():
        from ray.cluster_utils import Cluster

        size = {"num_cpus": 1, "object_store_memory": 80 << 20}
        cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False, **size})
        try:
            yield cluster, cluster.add_node(**size)
        finally:
            cluster.shutdown()


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_each_bag_is_found_once_and_named_apart(tmp_path):
    bags = ["a/drive", "b/drive", "drive.bag", "drive.MCAP", "run_1.bag", "run_2.bag"]
    touch(tmp_path, "a/drive/metadata.yaml", "a/drive/drive_0.db3", "a/drive/drive_1.db3")
    touch(tmp_path, "b/metadata.yaml", "b/drive/metadata.yaml", "b/drive/drive_0.mcap", *bags[2:])
    touch(tmp_path, "notes.txt", "._drive.bag", "out/old/metadata.yaml", "out/old/old_0.mcap")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    jobs = plan([tmp_path, tmp_path / "a/drive/metadata.yaml"], tmp_path / "out")
    assert sorted(str(job.bag.relative_to(tmp_path)) for job in jobs) == sorted(bags)
    assert len({job.output.name.lower() for job in jobs}) == len(bags)
    assert plan([tmp_path / "b"], tmp_path / "out")[0] in jobs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "list").write_bytes('a.bag \r\n\r\n# no\r\n"Straße 1/b"\r\n'.encode(encoding))
    assert read_list(tmp_path / "list") == [Path("a.bag"), Path("Straße 1/b")]


def test_a_node_that_lacks_the_output_folder_says_so(short_bag, tmp_path):
    with pytest.raises(FileNotFoundError, match="must share"):
        Job(short_bag, tmp_path / "unmounted/drive").run({})


def test_a_bag_is_labeled_again_when_it_or_the_options_change(short_bag, tmp_path):
    bag = shutil.copytree(short_bag, tmp_path / "drive")
    [file] = [it for it in bag.iterdir() if it.name != "metadata.yaml"]
    whole = file.read_bytes()

    def scans(**options):
        [job] = plan([bag], tmp_path, recipe(spinlabel.Labeler(**options), options))
        report = job.run(options)
        return report and report.scans

    file.write_bytes(whole[: len(whole) * 3 // 4])
    some = scans()
    assert scans() is None
    file.write_bytes(whole)
    assert scans() > some and scans(threads=2) is None
    assert scans(model="open") and scans(model="open") is None

    [job] = plan([bag], tmp_path)
    (job.output / "notes.txt").touch()
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        scans()


def test_what_would_fail_every_bag_is_refused_at_once(short_bag, tmp_path):
    for args, cause in [
        ([short_bag, "--model", "nonesuch"], "nonesuch"),
        (["--list", "nonesuch"], "nonesuch"),
        ([tmp_path], "no bag"),
        ([tmp_path / "out"], "is an input too"),
    ]:
        status, _, log = run("spinlabel-batch", *args, "-o", tmp_path / "out")
        assert status == 1 and cause in log and "Traceback" not in log


def test_a_local_ray_carries_on_past_bad_bags_and_resumes(isolated, short_bag, tmp_path):
    for name in ["a", "b"]:
        shutil.copytree(short_bag, tmp_path / "in" / name / "drive")
    (tmp_path / "in/bad.mcap").write_text("no bag")
    status, output, log = run("spinlabel-batch", "in", "gone", "-o", "out", "--json", cwd=tmp_path)
    assert status == 1 and output, log
    bad, a, b, gone = json.loads(output)
    assert [e["status"] for e in [bad, a, b, gone]] == ["failed", "labeled", "labeled", "failed"]
    assert "bad.mcap" in bad["error"] and "gone" in gone["error"]
    assert set(map(str, (tmp_path / "out").iterdir())) == {a["output"], b["output"]}
    expected = read(spinlabel.label_bag(short_bag, tmp_path / "alone").output)
    assert read(Path(a["output"])) == read(Path(b["output"])) == expected

    (tmp_path / "list").write_text("in/b\nin/a/drive/\n")
    status, output, _ = run("spinlabel-batch", "--list", "list", "-o", "out", cwd=tmp_path)
    assert (status, output.splitlines()[-1]) == (0, "2 skipped")


def is_writing(node, folder):
    """Whether a worker of this node has an unfinished output open."""
    [raylet] = node.all_processes["raylet"]
    tasks = Path(f"/proc/{raylet.process.pid}/task")
    with contextlib.suppress(OSError):
        workers = [pid for file in tasks.glob("*/children") for pid in file.read_text().split()]
        links = [link for pid in workers for link in Path(f"/proc/{pid}/fd").iterdir()]
        return any(os.readlink(link).startswith(f"{folder}/.") for link in links)


def test_a_cluster_outlives_a_node_and_ctrl_c(two_nodes, long_bag, tmp_path):
    cluster, second = two_nodes
    bags = [shutil.copytree(long_bag, tmp_path / name) for name in ["a", "b"]]
    out = tmp_path / "out"
    command = ["spinlabel-batch", *bags, "-o", out, "--address", cluster.address, "--json"]

    batch = start(*command, "--model", "paper")
    wait_for(lambda: is_writing(second, out), batch)
    batch.send_signal(signal.SIGINT)
    status, output, log = finish(batch)
    assert status == 1 and "unfinished" in [entry["status"] for entry in json.loads(output)], log
    assert not list(out.glob(".*"))

    shutil.rmtree(out)
    batch = start(*command, "--model", "paper")
    wait_for(lambda: is_writing(second, out), batch)
    cluster.remove_node(second, allow_graceful=False)
    status, output, log = finish(batch)
    assert status == 0, (output, log)
    outputs = [Path(entry["output"]) for entry in json.loads(output)]
    assert [len(labeled_points(bag)) for bag in outputs] == [300, 300]
    assert sorted(out.iterdir()) == outputs
