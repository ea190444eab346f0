"""Reading, downloading and verifying the data sets. Downloads come from a loopback server."""

import gzip
import json
import shutil
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import srsly
from tiny_benchmarks import pack, run
from weasel.util import load_project_config, split_command

from spacy_sensetopic.evaluation import corpora, datasets, sources

ROOT = Path(__file__).parents[2]
SERVED = ["word-sim", "scws", "lexsub", "sanders-tweets", "sst", "clinc150"]
SERVED += ["20_newsgroups", "CoarseWSD-20", "state_union"]  # These come as archives.


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(benchmarks, tmp_path, monkeypatch):
    """The folder behind the server, which stands in for every source."""
    site = shutil.copytree(benchmarks, tmp_path / "site")
    with tarfile.open(site / "20_newsgroups.tar.gz") as archive:
        posts = {f"repo-1/{each.name}": archive.extractfile(each).read() for each in archive}
    pack(site / "20_newsgroups.tgz", {**posts, "repo-1/README.md": b"Other files are ignored."})
    files = {p.relative_to(site).as_posix(): p.read_bytes() for p in site.glob("Coarse*/*/*")}
    files["CoarseWSD-20/../train.data.txt"] = b"A name that leaves the folder is ignored."
    pack(site / "CoarseWSD-20.tgz", {f"repo-2/data/{name}": data for name, data in files.items()})
    pack(site / "state_union.tar.gz", {"state_union/1945-Truman.txt": b"Peace."})
    with zipfile.ZipFile(site / "state_union.zip", "w") as zipped:
        zipped.writestr("state_union/1945-Truman.txt", b"Peace.")
    (site / "clinc150/data_full.json").write_bytes(b"{}")
    (site / "clinc150/data_full.json.gz").write_bytes(gzip.compress(b"{}"))

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project, address = (
        srsly.read_yaml(ROOT / "project.yml"),
        f"http://127.0.0.1:{server.server_port}",
    )
    for asset in project["assets"]:
        place = asset["dest"].removeprefix("assets/").removeprefix("archives/")
        asset["url"] = f"{address}/{place.replace('.tar.gz', '.tgz')}"
    monkeypatch.chdir(tmp_path)
    srsly.write_yaml("project.yml", project)
    local = {n: sources.SOURCES[n]._replace(checksum=sources.checksum(n, site)) for n in SERVED}
    monkeypatch.setattr(sources, "SOURCES", local)
    yield site
    server.shutdown()
    server.server_close()


def sets_in(folder):
    return {path.name.removesuffix(".tar.gz") for path in folder.iterdir()}


def test_the_workflow_downloads_verifies_and_evaluates(served, benchmarks, tmp_path):
    variables = {"data_dir": "my data", "experiments": "news tweets"}
    variables["evaluate_flags"] = "--models tf-idf --set folds=2"
    config = load_project_config(tmp_path, overrides={f"vars.{k}": v for k, v in variables.items()})
    scripts = {command["name"]: command["script"] for command in config["commands"]}
    for name in config["workflows"]["evaluate"]:
        for line in scripts[name]:
            code, _, err = run(*split_command(line)[3:])
            assert code == 0, err
    assert "| TF-IDF, 48 dimensions | 1.000" in Path("metrics/news.md").read_text("utf-8")
    assert Path("metrics/tweets.json").exists()
    assert sets_in(Path("my data")) == set(SERVED)
    with tarfile.open("my data/state_union.tar.gz") as archive:
        assert archive.extractfile("state_union/1945-Truman.txt").read() == b"Peace."
    assert gzip.decompress(Path("my data/clinc150/data_full.json.gz").read_bytes()) == b"{}"
    assert corpora.load_news("my data") == corpora.load_news(benchmarks)


def test_project_yml_lists_the_downloads_of_every_set():
    places = [Path(asset["dest"]) for asset in load_project_config(ROOT)["assets"]]
    archives = {
        p.name.removesuffix(".zip").removesuffix(".tar.gz")
        for p in places
        if p.parent.name == "archives"
    }
    assert archives | {p.parent.name for p in places} - {"archives"} == set(sources.SOURCES)


def test_files_from_spacy_project_assets_are_used(served, tmp_path):
    (tmp_path / "data/archives").mkdir(parents=True)
    (served / "CoarseWSD-20.tgz").rename(tmp_path / "data/archives/CoarseWSD-20.tar.gz")
    (tmp_path / "data/sst").mkdir()
    (served / "sst/sst_dev.txt").rename(tmp_path / "data/sst/sst_dev.txt")
    assert run("datasets", tmp_path / "data", "--download")[0] == 0


def test_a_failed_or_wrong_download_fails_and_leaves_nothing(served, tmp_path):
    (served / "scws/SCWSratings.txt").unlink()
    (served / "sst/sst_dev.txt").write_text("<html>Sign in</html>")
    archive = served / "CoarseWSD-20.tgz"
    archive.write_bytes(archive.read_bytes()[:900])
    code, out, _ = run("datasets", tmp_path / "data", "--download", "--json")
    problems = {name: entry["problem"] for name, entry in json.loads(out).items()}
    assert code == 1
    assert "404" in problems["scws"]
    assert "not the published data" in problems["sst"]
    assert "not the published data" in problems["CoarseWSD-20"]
    assert sets_in(tmp_path / "data") == set(problems) - {"scws", "sst", "CoarseWSD-20"}


@pytest.mark.parametrize("file", ["20_newsgroups.tar.gz", "CoarseWSD-20/bank/test.gold.txt"])
def test_a_changed_local_copy_is_reported_and_kept(served, file):
    assert run("datasets", served)[0] == 0
    changed = (served / file).read_bytes()[:-100]
    (served / file).write_bytes(changed)
    code, out, _ = run("datasets", served, "--download")
    assert (code, out.count("not the published data")) == (1, 1)
    assert (served / file).read_bytes() == changed


def test_news_drops_headers_and_cross_posts(tmp_path):
    post = b"Newsgroups: a\nMessage-ID: <%d>\nSubject: Caf\xe9\n\nBody\n"
    pack(
        tmp_path / "20_newsgroups.tar.gz", {"n/a/1": post % 1, "n/b/2": post % 1, "n/b/3": post % 2}
    )
    assert corpora.load_news(tmp_path) == (["Café\nBody\n"], ["b"])


def test_the_readers(benchmarks):
    tune, test = (datasets.load_word_pairs(benchmarks, split) for split in ("tune", "test"))
    assert test["WS353-ALL"][-1] == ("unheard", "river", 5.0)
    assert (test["MEN"], tune["MEN"]) == (test["WS353-ALL"][::2], test["WS353-ALL"][1::2])
    left, _, rating = datasets.load_scws(benchmarks)[0]
    assert (left.word, left.position, len(left.tokens), rating) == ("bank", 5, 11, 9.0)
    item = datasets.load_lexsub(benchmarks, "tune")[0]
    assert (item.candidates, item.gold) == (["account", "shore", "unheard"], {"account"})
    assert datasets.load_sst(benchmarks, "dev")[1][:5] == [0, 1, 2, 3, 0]
    texts, labels = datasets.load_tweets(benchmarks)
    assert (len(texts), texts[0], labels[1]) == (80, "🙂", "money")
