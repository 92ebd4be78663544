import signal
from contextlib import suppress

import pytest

from osteoshape.cli.signals import exiting_on_signals


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM])
def number(request):
    before = {n: signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGTERM)}
    yield request.param
    for each, handler in before.items():
        signal.signal(each, handler)


def test_a_library_that_catches_ctrl_c_does_not_go_on_to_a_result(number):
    with pytest.raises(SystemExit) as ending, exiting_on_signals(), suppress(KeyboardInterrupt):
        signal.raise_signal(number)
    assert ending.value.code == 128 + number


def test_a_library_that_makes_an_error_of_it_gives_no_traceback(number):
    with pytest.raises(SystemExit) as ending, exiting_on_signals():
        try:
            signal.raise_signal(number)
        except SystemExit as error:
            raise ImportError("initialization failed") from error
    assert ending.value.code == 128 + number
