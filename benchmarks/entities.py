"""What entities cost: ten monthly rows of each customer, with and without `entity`.

python benchmarks/entities.py [--customers 1000000]
"""

import argparse

from growth import fresh_processes, time_and_memory
from workloads import snapshots

import entropy_assets as ea

MONTHS = 10
OPTIONS = {"no entity": {"exclude": "customer"}, "entity": {"entity": "customer"}}


def measured(customers, work, options):
    work(snapshots(1000, MONTHS), target="y", **options)
    table = snapshots(customers, MONTHS)
    return time_and_memory(lambda: work(table, target="y", **options))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=1_000_000)
    customers = parser.parse_args().customers
    with fresh_processes() as pool:
        for work in (ea.fit, ea.fit_encode):
            for name, options in OPTIONS.items():
                seconds, peak = pool.submit(measured, customers, work, options).result()
                print(f"{work.__name__:<12}{name:<12}{seconds:6.2f} s {peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
