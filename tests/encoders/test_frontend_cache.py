"""The cache of an encoder's output."""

from spacy_sensetopic.encoders.cache import VectorCache


def test_it_is_private_stays_bounded_and_drops_the_oldest(tmp_path):
    cache = VectorCache(tmp_path, 1_000_000)
    for number in range(60):
        cache.put({bytes([number]): bytes([number]) * 40_000})
    (file,) = tmp_path.iterdir()
    assert 400_000 < file.stat().st_size <= 1_050_000
    assert file.stat().st_mode & 0o077 == 0
    assert cache.get([bytes([0]), bytes([59])]) == {bytes([59]): bytes([59]) * 40_000}
