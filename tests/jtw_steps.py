"""Acts between the steps of JTW's training, by listening to its log."""

import logging
from contextlib import contextmanager


@contextmanager
def after_each_step(action):
    """Call `action(steps done)` after each step, before any checkpoint of it."""

    def listen(record):
        if record.msg.startswith("JTW step"):
            action(record.args[0])

    logger = logging.getLogger("spacy_sensetopic.jtw.training")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addFilter(listen)
    try:
        yield
    finally:
        logger.removeFilter(listen)
        logger.setLevel(level)
