"""The cache of a front end's output."""

import pickle

import diskcache

from spacy_sensetopic.encoders.cache import VectorCache


def test_it_stays_bounded_and_drops_the_oldest(tmp_path):
    cache = VectorCache(tmp_path, 1_000_000)
    for number in range(60):
        cache.put({bytes([number]): bytes([number]) * 40_000})
    assert 400_000 < diskcache.Cache(cache.path).volume() <= 1_000_000
    found = pickle.loads(pickle.dumps(cache)).get([bytes([0]), bytes([59])])
    assert found == {bytes([59]): bytes([59]) * 40_000}


def test_a_damaged_cache_only_misses(tmp_path, caplog):
    cache = VectorCache(tmp_path, 1_000_000)
    cache.path.mkdir()
    (cache.path / "cache.db").write_bytes(b"not a database" * 100)
    cache.put({b"key": b"data"})
    assert cache.get([b"key"]) == {}
    assert caplog.text.count("cannot be used") == 1


def test_it_reads_no_pickle(tmp_path):
    cache = VectorCache(tmp_path, 1_000_000)
    diskcache.Cache(cache.path).set(b"key", {"any": "object"})
    assert cache.get([b"key"]) == {}
