"""The engine for a cluster: Spark SQL, with no Python on the workers."""
