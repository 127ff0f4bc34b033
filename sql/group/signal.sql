-- Reads `buckets`; makes `signal`: does a column say anything about the target? Chi-square tests on each view
-- and a Kruskal-Wallis test of trend combine by Simes' rule. `live` is decided once, on all rows.
{% from "parts.sql" import sum_counts, with_p_value %}

create table signal as
with margins as (
    select col, fold, view, {{ sum_counts("counts", classes) }} as totals, sum(size) as total,
        list(size order by bucket) as sizes
    from buckets
    group by all
    having count(*) > 1 and len(present(totals)) > 1
),

tables as (
    select col, fold, view, statistic, sizes, totals
    from (
        select col, fold, view, exact_sum(pearson_term(counts, size, totals, total)) as statistic
        from buckets
        join (select * exclude (sizes) from margins) using (col, fold, view)
        group by all
    )
    join margins using (col, fold, view)
),

centred_ranks as (
    select col, fold, counts, size, totals, total,
        (sum(size) over (partition by col, fold order by bucket) - size / 2) / total - 0.5 as rank
    from buckets
    join (select * exclude (sizes) from margins) using (col, fold, view)
    where view = 'fine' and col in (select col from trials where ordered)
    qualify count(*) over (partition by col, fold) > 2
),

rank_sums as (
    select col, fold, any_value(totals) as totals, any_value(total) as total, exact_sum(size * rank ^ 2) as spread,
        {{ sum_counts("ranks", classes) }} as sums
    from (select *, on_grid(times(counts, rank)) as ranks from centred_ranks)
    group by all
),

tests as (
    select col, fold, view, p_value from ({{ with_p_value("tables") }})
    union all
    select col, fold, 'trend', chi_square_tail(
        greatest(total - 1, 0) / spread
            * list_sum(list_transform(sums, lambda s, class: if(totals[class] > 0, s * s / totals[class], 0))),
        len(present(totals)) - 1
    )
    from rank_sums
),

adjusted as (
    select *,
        p_value * count(*) over (partition by col, fold)
            / row_number() over (partition by col, fold order by p_value, view) as among_all,
        p_value * count(*) over (partition by col, fold, view = 'missing')
            / row_number() over (partition by col, fold, view = 'missing' order by p_value, view) as among_like
    from tests
),

combined as (
    select col, fold, any_value(alpha) as alpha, any_value(gated) as gated,
        coalesce(min(among_all), 1) as p_value,
        coalesce(min(among_like) filter (view <> 'missing'), 1) as p_observed,
        coalesce(min(among_like) filter (view = 'missing'), 1) as p_missing
    from units
    left join adjusted using (col, fold)
    where trial = 1
    group by all
)

select col, fold, p_value, live,
    -- The signal may lie in being missing alone; the observed values then stay together.
    not gated or (live and (p_observed <= alpha or p_observed < p_missing)) as split
from (select *, not gated or bool_or(fold = 0 and p_value <= alpha) over (partition by col) as live from combined)
