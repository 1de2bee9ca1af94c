import os

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, and no deadline for a busy machine to miss.
settings.register_profile("mspw", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("mspw")


def _fail_if_skipped(report):
    """CI has every program and data set, so a skip there means that a test has silently stopped running."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
