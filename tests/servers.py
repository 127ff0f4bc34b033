"""Real servers on the loopback address, for a test session. Each skips its tests if absent."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    pyspark = pytest.importorskip("pyspark", reason="Spark tests need the extra spark")
    if not shutil.which("java"):
        pytest.skip("Spark tests need Java 17")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_HOME": str(Path(pyspark.__file__).parent)}
    settings = {
        "spark.master": os.environ.get("ENTROPY_SPARK_MASTER", "local[2]"),
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(free_port()),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "America/Lima",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = (
        pytest.importorskip("pyspark.sql").SparkSession.builder.config(map=settings).getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(scope="session")
def connect_client(spark):
    """Of the Spark Connect server that runs in the JVM of `spark`."""
    pytest.importorskip("grpc_status", reason="Spark Connect needs the extra spark")
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    client = SparkSession(f"sc://127.0.0.1:{port}")
    yield client
    client.stop()


@pytest.fixture
def spark_connect(connect_client, monkeypatch):
    """For one test, the process is one whose only session is a client's."""
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    monkeypatch.setattr(type(connect_client), "getActiveSession", lambda: connect_client)
    return connect_client


@pytest.fixture(params=["spark", "spark_connect"])
def any_spark(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def postgres():
    psycopg = pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found).parent, free_port()
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", f"{folder}/data", *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run(
            "initdb",
            "--auth=trust",
            "--username=tests",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        )
        run(
            "pg_ctl",
            "start",
            "-w",
            "-l",
            f"{folder}/log",
            "-o",
            f"-h 127.0.0.1 -p {port} -k {folder}",
        )
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tests", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="session")
def s3_server():
    pytest.importorskip("s3fs", reason="object storage tests need the extra s3")
    server = pytest.importorskip("moto.server").ThreadedMotoServer(
        "127.0.0.1", port := free_port(), verbose=False
    )
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy-key-id")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield
    server.stop()


@pytest.fixture
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
