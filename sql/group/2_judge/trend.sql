-- Reads `buckets`; makes `trends`, a smooth curve of class shares along each column that `optimal`
-- will cut. A Gaussian classifier on the ranks' normal scores is the start. Each bucket's neighbours
-- then correct it by their ratio of observed to expected counts (Hjort and Glad 1995).
{% from "parts.sql" import sum_counts %}

create table trends as
with scored as (
    select
        col, sample, first_atom, last_atom, counts, size, midrank,
        -- Tukey's approximation to the normal quantile.
        4.91 * (midrank ^ 0.14 - (1 - midrank) ^ 0.14) as z
    from (
        select *, (sum(size) over upwards - size / 2) / sum(size) over whole as midrank
        from buckets
        semi join (from units where trended) using (col, sample)
        where view = 'fine'
        window
            upwards as (partition by col, sample order by bucket),
            whole as (partition by col, sample)
        qualify count(*) over whole >= {{ tuned.trend_least_buckets }}
    )
),

moments as (
    select
        col,
        sample,
        sum(size) as total,
        {{ sum_counts("counts", classes) }} as sizes,
        {{ sum_counts("first", classes) }} as sums,
        {{ sum_counts("second", classes) }} as squares
    from (
        select *, summable(times(counts, z)) as first, summable(times(counts, z * z)) as second
        from scored
    )
    group by all
),

spreads as (
    select *, list_transform(
        means, lambda mean, c: squares[c] - 2 * mean * sums[c] + sizes[c] * mean ^ 2
    ) as scatter
    from (select *, list_transform(sums, lambda s, c: s / (sizes[c] + 1)) as means from moments)
),

gaussians as (
    select col, sample, sizes, means, list_transform(scatter, lambda s, c:
        (s + {{ tuned.trend_pooled_rows }} * list_sum(scatter) / total)
            / (sizes[c] + {{ tuned.trend_pooled_rows }})
            + {{ tuned.trend_variance_floor }}
    ) as variances
    from spreads
),

started as (
    select
        *,
        times(densities, 1 / list_sum(densities)) as start,
        summable(times(start, size)) as expected
    from (
        select *, list_transform(sizes, lambda n, c:
            n * (exp(-((z - means[c]) ^ 2) / (2 * variances[c])) / sqrt(variances[c]) + 1e-9)
        ) as densities
        from scored
        join gaussians using (col, sample)
    )
),

-- A bucket is left out of its own correction, so its distance from the curve is an honest residual.
corrected as (
    select *, list_transform(start, lambda share, c:
        share * (near_counts[c] - counts[c] + {{ tuned.trend_correction_rows }})
            / (near_expected[c] - expected[c] + {{ tuned.trend_correction_rows }})
    ) as odds
    from (
        select
            *,
            {{ sum_counts("counts", classes, "near") }} as near_counts,
            {{ sum_counts("expected", classes, "near") }} as near_expected
        from started
        window near as (
            partition by col, sample
            order by midrank
            range between {{ tuned.trend_window }} preceding and {{ tuned.trend_window }} following
        )
    )
)

select col, sample, first_atom, last_atom, counts, size, times(odds, 1 / list_sum(odds)) as toward
from corrected
