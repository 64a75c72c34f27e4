from dataclasses import replace

import pytest

from objectives.spec import RowSummary, Spec
from studies.workers.capacity import free_memory, worker_count
from tests.support.cheap import small_table

GB = 1 << 30
V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
V2 = "memory.max", "memory.current", "inactive_file"


@pytest.mark.parametrize(
    ("listing", "limited", "names"),
    [
        ("0::/", "", V2),  # Docker.
        ("0::/slurm/job_7/step_0", "slurm/job_7", V2),
        ("5:cpu,cpuacct:/\n4:memory:/docker/hidden\n0::/", "memory", V1),
    ],
)
def test_a_container_or_job_limits_the_memory(tmp_path, listing, limited, names):
    limit, used, cache = names
    group = tmp_path / "sys/fs/cgroup" / limited
    files = {tmp_path / "proc/self/cgroup": listing}
    for folder, most in ((group, "5000"), (group / "step_0", "max")):
        files |= {folder / limit: most, folder / used: "3000"}
        files[folder / "memory.stat"] = f"anon 1\n{cache} 500"
    assert free_memory(tmp_path) > 5000
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text + "\n")
    assert free_memory(tmp_path) == 2500


def test_workers_follow_the_cores_the_memory_and_the_rows(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    small = Spec.from_json(small_table().to_json())
    large = replace(small, train=RowSummary("", 100_000, ""), columns=("x",) * 1000)
    assert [worker_count(small, room) for room in (0, 9 * GB, 99 * GB)] == [1, 8, 16]
    assert worker_count(large, 9 * GB) == 3
