"""Reviews whose codes are planted, each in a clause of its own."""

import random

CLAUSES = {
    "Wi-Fi": ["the wifi drops", "our router loses it", "the signal drops", "the network is flaky"],
    "Price": ["the price is steep", "it is too expensive", "the cost is steep", "what a bargain"],
    "Works": ["it works great", "the timer works", "everything is working", "the alarm works"],
    "Broken": ["it does not work", "the timer never works", "the alarm isn't working"],
    None: ["my aunt sent one", "the box was blue", "we keep it upstairs", "delivery took a day"],
}
QUICK = {"num_topics": 4, "workers": 1, "vector_size": 8, "hct": {"iterations": 20}}
QUICK |= {"jtw": {"max_steps": 2}}


def reviews(count, seed=0):
    """Texts, and the codes of each."""
    rng, texts, codes = random.Random(seed), [], []
    for _ in range(count):
        names = rng.sample(["Wi-Fi", "Price", rng.choice(["Works", "Broken"])], rng.randrange(3))
        parts = [rng.choice(CLAUSES[name]) for name in [*names, None]]
        rng.shuffle(parts)
        texts.append(", ".join(parts).capitalize() + ".")
        codes.append(names)
    return texts, codes
