import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = "from detector.arrays import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 500)])
def test_a_cache_file_cut_short_by_a_power_failure_is_compiled_again(tmp_path, monkeypatch, suffix, kept):
    def start_and_count_cache_hits():
        specification = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        monkeypatch.setitem(sys.modules, "doubling", module := importlib.util.module_from_spec(specification))
        specification.loader.exec_module(module)
        assert module.double(21) == 42
        return module.double.dispatcher.stats.cache_hits.total(), Path(module.double.dispatcher.stats.cache_path)

    (tmp_path / "doubling.py").write_text(SOURCE)
    (file,) = start_and_count_cache_hits()[1].glob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert [start_and_count_cache_hits()[0] for _ in range(2)] == [0, 1]


def test_the_service_process_imports_neither_the_compiler_nor_the_network_runtime():
    check = "import sys, app.cli, app.api.application; print(*{'numba', 'onnxruntime', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.split() == []


def test_a_kernel_is_compiled_again_when_what_it_uses_from_another_file_changes(tmp_path):
    def answer(factor, offset):
        (tmp_path / "inner.py").write_text(SOURCE.replace("2 * x", f"{factor} * x"))
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        command = [sys.executable, "-B", "-c", "import outer; print(outer.answer(20))"]
        return int(subprocess.check_output(command, cwd=tmp_path))

    imports = "from constants import OFFSET\nfrom inner import double, kernel\n"
    (tmp_path / "outer.py").write_text(imports + "@kernel\ndef answer(x):\n    return double(x) + OFFSET\n")
    assert [answer(2, 2), answer(3, 2), answer(3, 5)] == [42, 62, 65]
