-- Reads `buckets`; makes `trends`, a smooth curve of class shares along each column that `optimal` will cut.
-- A Gaussian classifier on the ranks' normal scores is the start; each bucket's neighbours then correct it by
-- their ratio of observed to expected counts (Hjort and Glad 1995), so that it follows the data where that is rich.
{% from "parts.sql" import sum_counts %}

create table trends as
with scored as (
    -- Tukey's approximation to the normal quantile.
    select col, fold, first_atom, last_atom, counts, size, midrank,
        4.91 * (midrank ^ 0.14 - (1 - midrank) ^ 0.14) as z
    from (
        select *, (sum(size) over upwards - size / 2) / sum(size) over whole as midrank
        from buckets
        semi join (from units where trended) using (col, fold)
        where view = 'fine'
        window upwards as (partition by col, fold order by bucket), whole as (partition by col, fold)
        qualify count(*) over whole >= 6  -- a curve through fewer would say nothing new
    )
),

moments as (
    select col, fold, sum(size) as total, {{ sum_counts("counts", classes) }} as sizes,
        {{ sum_counts("first", classes) }} as sums, {{ sum_counts("second", classes) }} as squares
    from (select *, on_grid(times(counts, z)) as first, on_grid(times(counts, z * z)) as second from scored)
    group by all
),

spreads as (
    select *, list_transform(means, lambda mean, c: squares[c] - 2 * mean * sums[c] + sizes[c] * mean ^ 2) as scatter
    from (select *, list_transform(sums, lambda s, c: s / (sizes[c] + 1)) as means from moments)
),

-- The floor under the variance keeps classes that do not overlap from being certain.
gaussians as (
    select col, fold, sizes, means,
        list_transform(scatter, lambda s, c: (s + 30 * list_sum(scatter) / total) / (sizes[c] + 30) + 0.05) as variances
    from spreads
),

started as (
    select *, times(densities, 1 / list_sum(densities)) as start, on_grid(times(start, size)) as expected
    from (
        select *, list_transform(sizes, lambda n, c:
            n * (exp(-((z - means[c]) ^ 2) / (2 * variances[c])) / sqrt(variances[c]) + 1e-9)
        ) as densities
        from scored
        join gaussians using (col, fold)
    )
),

-- A bucket is left out of its own correction, so that its distance from the curve is an honest residual.
corrected as (
    select *, list_transform(start, lambda share, c:
        share * (near_counts[c] - counts[c] + 2) / (near_expected[c] - expected[c] + 2)
    ) as weights
    from (
        select *, {{ sum_counts("counts", classes, "near") }} as near_counts,
            {{ sum_counts("expected", classes, "near") }} as near_expected
        from started
        window near as (partition by col, fold order by midrank range between 0.1501 preceding and 0.1501 following)
    )
)

select col, fold, first_atom, last_atom, counts, size, times(weights, 1 / list_sum(weights)) as toward
from corrected
