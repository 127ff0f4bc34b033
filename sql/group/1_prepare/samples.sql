-- Reads `class_weights`; makes `samples`, a row for all the data and for the data without each fold.
-- `scale` turns masses into an effective sample size, by Rao and Scott's mean design effect. That is
-- Kish's size when weights ignore the class, and stays right when they undo undersampling.
-- A continuous target has `moments`: the mean of its distance from the median, and of that squared.
{% from "parts.sql" import sum_counts %}

create table samples as
with kept as (
    select sample, class, sum(mass)::double as mass, sum(squares)::double as squares
    from range({{ folds }} + 1) as numbers(sample)
    join class_weights on fold <> sample
    group by all
),

listed as (
    select sample, list(mass order by class) as mass, list(squares order by class) as squares
    from kept
    group by sample
),

shares as (
    select
        *,
        list_transform(mass, lambda n: n / greatest(list_sum(mass), 1)) as prior,
        len(present(mass)) as classes
    from listed
),

scaled as (
{% if weighted %}
    select *, case
        when classes < 2 then 1 / $heaviest
        else (classes - 1) * list_sum(mass) / $heaviest / list_sum(list_transform(
            prior,
            lambda p, class: if(p > 0, (squares[class] * (1 - 2 * p) + list_sum(squares) * p * p) / p, 0)
        ))
    end as scale
    from shares
{% else %}
    select *, 1::double as scale from shares
{% endif %}
)

select
    sample,
    prior,
{% if continuous %}
    1 / $ticks as tick,
    times(sums::double[], 1 / $ticks / greatest(list_sum(mass), 1)) as moments,
{% endif %}
    classes,
    scale,
    times(mass, scale) as totals,
{% if weighted %}
    -- What takes each class's counts to its own effective rows, by Kish's formula.
    list_transform(mass, lambda n, c: if(n > 0, n / squares[c] / $heaviest / scale, 0)) as unweighing,
{% endif %}
    list_sum(mass) * scale as total,
    -- A fold's sample meets the limits on groups in proportion, so that its groups are like the map's.
    list_sum(mass) / max(list_sum(mass)) over () as share_of_all,
    -- Ordering by the rarest class makes the groups independent of how the classes are spelled.
    list_position(mass, list_min(present(mass))) as rarest
from scaled
{% if continuous %}
join (
    select sample, {{ sum_counts("sums", 2) }} as sums
    from range({{ folds }} + 1) as numbers(sample)
    join class_weights on fold <> sample
    group by sample
) using (sample)
{% endif %}
