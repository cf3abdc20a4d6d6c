"""The GIL, Ctrl-C and forks. Each test runs in a process of its own, where a hang is a timeout."""

import subprocess
import sys
from textwrap import dedent

import pytest

PRELUDE = """
import os, signal, threading, time
import numpy as np
from ids_elm import ELMClassifier, KrillHerdELMClassifier

X = np.random.default_rng(1).normal(size=(500, 4))
y = X[:, 0] > 0
"""


def run(script: str) -> None:
    subprocess.run([sys.executable, "-c", PRELUDE + dedent(script)], check=True, timeout=120)


def test_another_thread_runs_during_a_fit_and_its_ctrl_c_stops_all_work() -> None:
    run("""
        def work_done_in(seconds):
            before = time.process_time()
            time.sleep(seconds)
            return time.process_time() - before

        def interrupt():
            while work_done_in(0.2) < 0.02:
                pass
            work_done_in(0.5)
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        endless = KrillHerdELMClassifier(hidden=20, iterations=10**7)
        try:
            endless.fit(X, y)
        except KeyboardInterrupt:
            assert not hasattr(endless, "classes_")
        else:
            raise AssertionError("the fit came to an end")
        while work_done_in(0.5) > 0.005:
            pass
        assert endless.set_params(iterations=1).fit(X, y).score(X, y) > 0.9
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_has_threads_of_its_own() -> None:
    run("""
        elm = ELMClassifier(hidden=20).fit(X, y)
        if os.fork() == 0:
            signal.alarm(100)
            os._exit(int(elm.fit(X, y).score(X, y) < 0.9))
        assert os.wait()[1] == 0
    """)
