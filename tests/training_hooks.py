"""Acts in the middle of a training run, by listening to its log."""

import logging
from contextlib import contextmanager
from itertools import count


@contextmanager
def on_log(name, start, action):
    """Call `action(its arguments)` for each message of the logger `name` with this `start`."""

    def listen(record):
        if record.msg.startswith(start):
            action(record.args)
        return record.levelno > logging.DEBUG

    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addFilter(listen)
    try:
        yield
    finally:
        logger.removeFilter(listen)
        logger.setLevel(level)


def after_each_step(action):
    """Call `action(steps done)` after each of JTW's steps, before any checkpoint of it."""
    return on_log("spacy_sensetopic.jtw.training", "JTW step", lambda args: action(args[0]))


def before_each_round(action):
    """Call `action(rounds so far, actors)` before each round of HCT on Ray. A sweep has 16."""
    rounds = count()
    name = "gensim_ext.hct.distributed.team"
    return on_log(name, "Round", lambda args: action(next(rounds), args[1]))
