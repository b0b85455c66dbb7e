"""Real servers on loopback, and a browser, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[1]


def require(present, reason):
    """Skip a test that needs what this machine lacks, and say so. In CI nothing may be lacking."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    offline = ["background-networking", "component-update", "gpu", "quic", "sync"]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{name}" for name in offline]
        )
        yield launched
        launched.close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {condition}")
        time.sleep(0.1)
    return value


@contextmanager
def background(command, log, **options):
    """A process that is killed, with its children, at the end."""
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def s3_server(folder):
    """The variables that point a client at a new S3 server, and at nothing else."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def has_bucket():
        with suppress(httpx.TransportError):
            return httpx.put(f"{url}/school", trust_env=False).is_success

    with background([sys.executable, "-m", "tests.s3_server", port], folder / "s3.log", cwd=ROOT):
        wait_until(has_bucket)
        yield _s3_variables(url)


@contextmanager
def minio_server(folder):
    """The same for MinIO, which is a real one. It is on PATH, or where .ci/run puts it."""
    minio = shutil.which("minio", path=f"{os.environ['PATH']}{os.pathsep}{ROOT / 'build/minio/bin'}")
    require(minio, "MinIO is not installed; conda-forge has it as minio-server")
    address = f"127.0.0.1:{free_port()}"
    variables = _s3_variables(f"http://{address}")
    env = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": variables["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": variables["AWS_SECRET_ACCESS_KEY"],
        **dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off"),
    }
    (folder / "data/school").mkdir(parents=True)

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    with background([minio, "server", folder / "data", "--address", address], folder / "s3.log", env=env):
        wait_until(is_ready)
        yield variables


def _s3_variables(url):
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1,localhost",
        "no_proxy": "127.0.0.1,localhost",
    }


@contextmanager
def prefect_server(home):
    """The API URL of a new Prefect server whose database is in `home`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/api"
    env = os.environ | {
        "PREFECT_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
        # As deploy/prefect-server.service has it.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    }

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    command = [BIN / "prefect", "server", "start", "--host", "127.0.0.1", "--port", port]
    with background(command, home / "server.log", env=env):
        wait_until(answers)
        yield url
