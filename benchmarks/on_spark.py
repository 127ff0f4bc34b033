"""Fit plus encode on Spark in local mode, beside Spark ML, with the bytes shuffled and the driver's memory.

python benchmarks/on_spark.py [MILLIONS_OF_ROWS ...]
"""

import json
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

from pyspark.ml import Pipeline
from pyspark.ml.feature import QuantileDiscretizer, StringIndexer, TargetEncoder
from pyspark.sql import SparkSession
from scale import write_table

import entropy_assets as ea


def ours(frame):
    return ea.encode(ea.fit(frame, target="y", outputs="woe"), frame)


def spark_ml(frame):
    numbers, texts = ([name for name in frame.columns if name[0] == letter] for letter in "nt")
    binned, indexed = ([f"{name}_code" for name in names] for names in (numbers, texts))
    encoded = [f"{name}_encoded" for name in numbers + texts]
    stages = [
        QuantileDiscretizer(inputCols=numbers, outputCols=binned, numBuckets=16, handleInvalid="keep"),
        StringIndexer(inputCols=texts, outputCols=indexed, handleInvalid="keep"),
        TargetEncoder(inputCols=binned + indexed, outputCols=encoded, labelCol="y", handleInvalid="keep"),
    ]
    return Pipeline(stages=stages).fit(frame).transform(frame).select("y", *encoded)


def task_totals(events):
    """Bytes shuffled, and bytes returned to the driver, so far."""
    time.sleep(1)  # the log is written in the background
    lines = (line for log in events.iterdir() for line in log.open() if '"SparkListenerTaskEnd"' in line[:40])
    tasks = [json.loads(line).get("Task Metrics") for line in lines]
    return [
        sum(t["Shuffle Write Metrics"]["Shuffle Bytes Written"] for t in tasks if t),
        sum(t["Result Size"] for t in tasks if t),
    ]


def main():
    warnings.simplefilter("ignore")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        (events := Path(scratch) / "events").mkdir()
        settings = {
            "master": "local[2]",
            "driver.memory": "6g",
            "ui.enabled": "false",
            "ui.showConsoleProgress": "false",
        }
        settings |= {"sql.shuffle.partitions": "4", "eventLog.enabled": "true", "eventLog.dir": str(events)}
        settings |= {"eventLog.compress": "false", "eventLog.rolling.enabled": "false"}
        spark = SparkSession.builder.config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()
        spark.sparkContext.setLogLevel("ERROR")
        for millions in map(int, sys.argv[1:] or (1, 5)):
            write_table(path := Path(scratch) / f"{millions}.parquet", millions)
            frame = spark.read.parquet(str(path))
            for method in (ours, spark_ml):
                before, start = task_totals(events), time.perf_counter()
                method(frame).write.format("noop").mode("overwrite").save()
                seconds = time.perf_counter() - start
                shuffled, returned = (
                    (after - was) / 1e6 for after, was in zip(task_totals(events), before, strict=True)
                )
                print(
                    f"{millions}M rows {method.__name__:<9}{seconds:7.1f} s,",
                    f"{shuffled:.0f} MB shuffled, {returned:.0f} MB to the driver",
                    flush=True,
                )
        spark.stop()


if __name__ == "__main__":
    main()
