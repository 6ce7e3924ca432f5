"""The library inside other people's processes. Each test runs in a process of its own, since a fault would crash it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

import fastmetrics as fm

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or resource limits")

PRELUDE = """
import os, sys
import numpy as np
import fastmetrics as fm

rng = np.random.default_rng(0)
y, weights, walks = rng.integers(0, 2, 600_000), rng.random(600_000), rng.normal(size=(60, 150)).cumsum(axis=1)
p = (rng.random(600_000) + y / 4) / 1.25

def results(_=None):
    return [
        fm.roc_auc_score(y, p, sample_weight=weights),
        fm.f1_score(y, (p > 0.5).astype(int), sample_weight=weights),
        fm.log_loss(y, p),
        fm.r2_score(p, weights),
        float(fm.dtw_matrix(walks).sum()),
    ]
"""


def command(tmp_path, script, prelude=PRELUDE):
    file = tmp_path / "script.py"
    file.write_text(prelude + textwrap.dedent(script))
    return [sys.executable, str(file)]


def run(tmp_path, script, prelude=PRELUDE, **environment):
    environment = {name: value for name, value in (os.environ | environment).items() if value is not None}
    done = subprocess.run(
        command(tmp_path, script, prelude), env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_eight_python_threads_at_once(tmp_path):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            print(list(pool.map(results, range(16))) == [results()] * 16)
    """
    assert run(tmp_path, script, FASTMETRICS_NUM_THREADS="3") == "True"


@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix_only), "spawn"])
def test_process_pool_after_use_in_the_parent(method, tmp_path):
    script = f"""
        import multiprocessing
        if __name__ == "__main__":
            mine = results()
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(pool.map(results, range(3)) == [mine] * 3)
    """
    assert run(tmp_path, script, FASTMETRICS_NUM_THREADS="2") == "True"


def test_joblib_workers_keep_to_their_share_of_threads(tmp_path):
    script = """
        import joblib
        mine = results()
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            theirs = joblib.Parallel(2)(joblib.delayed(lambda: (results(), fm.get_num_threads()))() for _ in range(3))
        print(theirs == [(mine, 1)] * 3)
    """
    assert run(tmp_path, script) == "True"


def test_call_while_the_interpreter_shuts_down(tmp_path):
    script = "import atexit; mine = results(); atexit.register(lambda: print(results() == mine))"
    assert run(tmp_path, script, FASTMETRICS_NUM_THREADS="2") == "True"


def test_same_bits_on_any_threads_and_same_values_on_any_cpu(tmp_path):
    script = """
        for threads in 1, 2, 7:
            fm.set_num_threads(threads)
            print(*results())
    """
    native, *others = run(tmp_path, script).splitlines()
    assert others == [native, native]
    generic = run(tmp_path, "print(*results())", NUMBA_CPU_NAME="generic")
    assert list(map(float, generic.split())) == pytest.approx(list(map(float, native.split())), rel=1e-13)


def test_thread_count_yields_to_the_environment(monkeypatch, threads):
    for name in ("FASTMETRICS", "OMP", "NUMBA"):
        monkeypatch.delenv(f"{name}_NUM_THREADS", raising=False)
    usable = fm.get_num_threads()
    for name, value, want in [("NUMBA", "999", usable), ("OMP", "1,4", 1), ("FASTMETRICS", "5", 5)]:
        monkeypatch.setenv(f"{name}_NUM_THREADS", value)
        assert fm.get_num_threads() == want
    threads(3)
    assert fm.get_num_threads() == 3
    with pytest.raises(ValueError, match="at least 1"):
        threads(0)


def test_import_loads_no_heavy_library(tmp_path):
    script = """
        import sys, fastmetrics
        print(*[name for name in ("scipy", "matplotlib", "pandas", "dask", "numba") if name in sys.modules])
    """
    assert run(tmp_path, script, prelude="") == ""


LONG_CALLS = {
    "sum": "fm.log_loss(np.broadcast_to(1, 10**11), np.broadcast_to(0.5, 10**11), pos_label=1)",
    "bootstrap": "fm.confidence_interval(fm.roc_auc_score, y, p, method='bca', n_resamples=10**7)",
    "one DTW pair": "fm.dtw(np.tile(p, 3), np.tile(weights, 3))",
}


@posix_only
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_call_of_minutes_and_the_library_goes_on(name, tmp_path):
    script = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        before = results()
        fm.confidence_interval(fm.roc_auc_score, y, p, method="bca", n_resamples=2), fm.dtw(p[:9000], weights[:9000])
        try:
            print("started", flush=True)
            {LONG_CALLS[name]}
        except KeyboardInterrupt:
            print(results() == before)
    """
    with subprocess.Popen(command(tmp_path, script), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[0] == "True\n"
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_result_too_large_is_refused_under_a_memory_cap(tmp_path):
    script = """
        import psutil, resource
        before = results()
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30,) * 2)
        series, labels = np.zeros((20_000, 500)), np.arange(20_000)
        for call in lambda: fm.dtw_matrix(series), lambda: fm.confusion_matrix(labels, labels):
            try:
                call()
            except MemoryError as error:
                print(error)
        print(results() == before)
    """
    matrix, confusion, usable = run(tmp_path, script).splitlines()
    assert "3.2 GB" in matrix and "out=" in matrix
    assert "3.2 GB" in confusion and "labels=" in confusion
    assert usable == "True"


CACHED = """
import numpy as np
import fastmetrics as fm
from fastmetrics._kernels import losses, sums

def report():
    calls = [(fm.mean_squared_error, "f8"), (fm.mean_squared_error, "f4"), (fm.mean_absolute_error, "f8")]
    values = [metric(np.array([0, 0], dtype), np.array([1, 3], dtype)) for metric, dtype in calls]
    kernels = [sums.summing(losses.squared_error), sums.summing(losses.absolute_error)]
    print(values, "compiled", sum(len(kernel.stats.cache_misses) for kernel in kernels))
"""
RIGHT = "[5.0, 5.0, 2.0] compiled"


def test_four_processes_compile_into_one_empty_cache_and_damage_is_harmless(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = command(tmp_path, "report()", CACHED)
    processes = [
        subprocess.Popen(arguments, env=os.environ | cache, stdout=subprocess.PIPE, text=True) for _ in range(4)
    ]
    assert all(process.communicate(timeout=300)[0].startswith(RIGHT) for process in processes)
    assert run(tmp_path, "report()", CACHED, **cache) == f"{RIGHT} 0"

    first, second, third = (tmp_path / "cache").rglob("*.kernel")
    first.write_bytes(second.read_bytes())  # another signature's code in its place
    second.write_bytes(second.read_bytes()[:100])
    third.write_bytes(b"")
    assert run(tmp_path, "report()", CACHED, **cache) == f"{RIGHT} 3"
    assert run(tmp_path, "report()", CACHED, **cache) == f"{RIGHT} 0"
    other_option = "0" if os.environ.get("NUMBA_BOUNDSCHECK") == "1" else "1"
    assert run(tmp_path, "report()", CACHED, NUMBA_BOUNDSCHECK=other_option, **cache) == f"{RIGHT} 3"


def test_compiling_leaves_the_garbage_collector_as_it_was(tmp_path):
    script = """
        import gc
        for collecting, dtype in [(True, "f8"), (False, "f4")]:
            gc.enable() if collecting else gc.disable()
            fm.max_error(*np.ones((2, 3), dtype))
            assert gc.isenabled() == collecting
    """
    run(tmp_path, script, NUMBA_CACHE_DIR=str(tmp_path))


def install_copy(folder):
    shutil.copytree(Path(fm.__file__).parent, folder / "fastmetrics", ignore=shutil.ignore_patterns("__pycache__"))
    return {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": None, "XDG_CACHE_HOME": None, "HOME": str(folder / "home")}


def test_editing_a_callee_in_another_file_recompiles(tmp_path):
    environment = install_copy(tmp_path)
    assert run(tmp_path, "report()", CACHED, **environment) == f"{RIGHT} 3"
    losses = tmp_path / "fastmetrics" / "_kernels" / "losses.py"
    losses.write_text(losses.read_text("utf-8").replace("return gap * gap\n", "return 2 * gap * gap\n"), "utf-8")
    assert run(tmp_path, "report()", CACHED, **environment) == "[10.0, 10.0, 2.0] compiled 3"


@posix_only
def test_read_only_install_with_no_home_uses_what_is_cached_and_compiles_the_rest():
    script = """
        import os
        fm.max_error([0], [1]), fm.mean_absolute_error([0], [1])  # the interpreter's own files may be root's alone
        if os.geteuid() == 0:
            os.setgid(65534), os.setuid(65534)
        report()
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = install_copy(folder)
        run(folder, "fm.mean_squared_error([0], [1]), fm.mean_absolute_error([0], [1])", CACHED, **environment)
        for path in [folder, *(path for path in folder.rglob("*") if path.is_dir())]:
            path.chmod(0o555)
        assert run(folder, script, CACHED, **environment) == f"{RIGHT} 1"
        assert len(list(folder.rglob("sum_terms*"))) == 2


def test_demonstration():
    output = subprocess.run([sys.executable, "-m", "fastmetrics"], capture_output=True, text=True, check=True).stdout
    area = next(line.split()[2] for line in output.splitlines() if "ROC AUC" in line)
    assert float(area) == pytest.approx(0.9615, abs=0.002)  # Φ(2.5 / √2)
    assert "DTW matrix" in output


def test_threads_do_not_pile_up(tmp_path):
    script = """
        import threading
        for _ in range(300):
            fm.mean_squared_error(p, weights)
        print(threading.active_count())
    """
    assert run(tmp_path, script, FASTMETRICS_NUM_THREADS="2") == "2"
