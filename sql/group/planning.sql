-- The statements here join their tables in a good order as written. On counts, DuckDB's other
-- optimisers take longer than they save.

set variable unneeded = (
    select string_agg(name, ',')
    from duckdb_optimizers()
    where name not in (
        'filter_pushdown', 'unused_columns', 'column_lifetime', 'build_side_probe_side',
        'cte_inlining', 'expression_rewriter', 'projection_placement', 'window_rewriter'
    )
);

set disabled_optimizers = getvariable('unneeded');
