"""Drawing charts in a second process, which loads matplotlib while this one is still learning.

Requests and answers are pickles on that process's standard input and output. It ends when its input does.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

Pictures = dict[tuple[str, str], bytes]  # by format and language

_FORMATS = ("svg", "pdf")


class _Drawer:
    def __init__(self, language: str, templates: Path | None) -> None:
        self._wording, self._waiter = (language, templates), ThreadPoolExecutor(1)
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # for the very same modules
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=settings
        )

    def submit(self, name: str, chart: Any) -> Future[Pictures]:
        return self._waiter.submit(self._ask, (name, chart, *self._wording))

    def _ask(self, request: tuple[Any, ...]) -> Pictures:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # the process has ended
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()
            return dict(pickle.load(self._process.stdout))
        return {}

    def close(self) -> None:
        self._process.kill()
        self._waiter.shutdown()
        with suppress(OSError), self._process:  # closes the pipes
            pass


_drawer: ContextVar[_Drawer | None] = ContextVar("drawer", default=None)


@contextmanager
def drawing_in_background(language: str, templates: Path | None) -> Iterator[None]:
    """Within this, each chart is drawn as SVG and PDF as soon as it is made."""
    drawer = _Drawer(language, templates)
    token = _drawer.set(drawer)
    try:
        yield
    finally:
        _drawer.reset(token)
        drawer.close()


def start_drawing(name: str, chart: Any) -> Future[Pictures] | None:
    """The caller draws any picture that the result lacks, and so meets any error or warning itself."""
    drawer = _drawer.get()
    return None if drawer is None else drawer.submit(name, chart)


def _serve() -> None:
    from logging.handlers import BufferingHandler

    from ruletree.notices import logger
    from ruletree.render.charts.spec import Bars, RowChart, chart_figure
    from ruletree.render.i18n import overriding

    def pictures(name: str, chart: Any, language: str, templates: Path | None) -> Pictures:
        draw = chart_figure(name, chart, "").draw
        with overriding(templates):
            return {(format, language): draw(format, language) for format in _FORMATS}

    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    logger.addHandler(warnings := BufferingHandler(sys.maxsize))
    pictures("first", RowChart(["a"], [Bars([1], "b")]), "en", None)  # loads the fonts and the backends
    while True:
        drawn = pictures(*pickle.load(sys.stdin.buffer))
        answers.write(pickle.dumps({} if warnings.buffer else drawn))
        answers.flush()


if __name__ == "__main__":
    _serve()
