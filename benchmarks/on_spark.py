"""Fit plus encode on local Spark, beside Spark ML, with the shuffle and the driver's memory.

python benchmarks/on_spark.py [--tuned] [MILLIONS_OF_ROWS ...]

Each side gets a new JVM: at Spark's default code generation, unless --tuned, and then with methods
kept short enough to compile.
"""

import argparse
import json
import os
import tempfile
import warnings
from itertools import product
from pathlib import Path

from growth import fresh_processes, time_and_memory
from pyspark.ml import Pipeline
from pyspark.ml.feature import QuantileDiscretizer, StringIndexer, TargetEncoder
from pyspark.sql import SparkSession
from scale import write_table

import entropy_assets as ea

SETTINGS = {
    "master": "local[2]",
    "driver.memory": "6g",
    "sql.shuffle.partitions": "4",
    "ui.enabled": "false",
    "ui.showConsoleProgress": "false",
    "eventLog.enabled": "true",
    "eventLog.compress": "false",
    "eventLog.rolling.enabled": "false",
}
TUNINGS = {"defaults": {}, "tuned": {"sql.codegen.hugeMethodLimit": "8000"}}


def ours(frame):
    return ea.encode(ea.fit(frame, target="y", outputs="woe"), frame)


def spark_ml(frame):
    numbers, texts = ([name for name in frame.columns if name[0] == letter] for letter in "nt")
    binned, indexed = ([f"{name}_code" for name in names] for names in (numbers, texts))
    encoded = [f"{name}_encoded" for name in numbers + texts]
    stages = [
        QuantileDiscretizer(
            inputCols=numbers, outputCols=binned, numBuckets=16, handleInvalid="keep"
        ),
        StringIndexer(inputCols=texts, outputCols=indexed, handleInvalid="keep"),
        TargetEncoder(
            inputCols=binned + indexed, outputCols=encoded, labelCol="y", handleInvalid="keep"
        ),
    ]
    return Pipeline(stages=stages).fit(frame).transform(frame).select("y", *encoded)


def task_megabytes(events):
    """Shuffled, and returned to the driver."""
    lines = (
        line
        for log in events.iterdir()
        for line in log.open()
        if '"SparkListenerTaskEnd"' in line[:40]
    )
    tasks = [task for line in lines if (task := json.loads(line).get("Task Metrics"))]
    shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
    return shuffled / 1e6, sum(task["Result Size"] for task in tasks) / 1e6


def measured(method, path, tuning):
    warnings.simplefilter("ignore")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as events:
        settings = SETTINGS | tuning | {"eventLog.dir": events}
        spark = SparkSession.builder.config(
            map={f"spark.{k}": v for k, v in settings.items()}
        ).getOrCreate()
        spark.sparkContext.setLogLevel("ERROR")
        frame = spark.read.parquet(str(path))
        seconds, peak = time_and_memory(
            lambda: method(frame).write.format("noop").mode("overwrite").save()
        )
        spark.stop()
        return seconds, *task_megabytes(Path(events)), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="*", type=int, default=[1, 5])
    parser.add_argument("--tuned", action="store_true")
    arguments = parser.parse_args()
    tunings = {"tuned": TUNINGS["tuned"]} if arguments.tuned else TUNINGS
    with tempfile.TemporaryDirectory() as scratch, fresh_processes() as pool:
        for millions in arguments.millions:
            pool.submit(
                write_table, path := Path(scratch) / f"{millions}.parquet", millions
            ).result()
            for (name, tuning), method in product(tunings.items(), (ours, spark_ml)):
                seconds, shuffled, returned, peak = pool.submit(
                    measured, method, path, tuning
                ).result()
                print(
                    f"{millions}M rows {name:<9}{method.__name__:<9}{seconds:7.1f} s, "
                    f"{shuffled:.0f} MB shuffled,",
                    f"{returned:.0f} MB to the driver, whose Python grew by {peak:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
