-- Reads `atoms`; makes `buckets`, views of each column drawn without looking at the target, so that
-- tests and estimates on them are unbiased: levels as they are; ordered values in fine parts, in
-- coarse parts, and as two tails and a middle; and missing against present.
{% from "parts.sql" import sum_counts %}

{# Weights that undo undersampling put the label into a bucket's size, and make a few rows look like
   many. No class's scale bears on independence, so each is taken back to the rows that it is worth. #}
{% macro unweighed(counted) -%}
{% if weighted -%}
(
    select * exclude (even) replace (even as counts, list_sum(even) as size)
    from (
        select *, summable(list_transform(counts, lambda n, c: n * unweighing[c])) as even
        from {{ counted }}
        join (select sample, unweighing from samples) using (sample)
    )
)
{%- else -%}
{{ counted }}
{%- endif %}
{%- endmacro %}

{% set first_trial -%}
(from atoms join (select unit, col, sample, ordered from units where trial = 1) using (unit))
{%- endset %}

create table buckets as
with lined_up as (
    select
        col, sample, ordered, atom, repeats, counts, size,
        count(*) over whole as atoms,
        sum(size) over whole as total,
        sum(size) over (partition by unit order by atom) - size / 2 as middle
    from {{ unweighed(first_trial) }}
    where size > 0
    window whole as (partition by unit)
),

viewed as (
    select
        col,
        sample,
        unnest(['fine', 'coarse', 'tails', 'missing']) as view,
        unnest([
            if(ordered and atoms > parts, floor(parts * midrank), atom),
            if(ordered, floor({{ tuned.coarse_buckets }} * midrank), null),
            if(
                ordered and atoms >= {{ tuned.least_atoms_for_tails }},
                (midrank > {{ tuned.tail_bucket_share }})::int
                    + (midrank > 1 - {{ tuned.tail_bucket_share }})::int,
                null
            ),
            1
        ]) as bucket,
        atom, repeats, counts, size
    from (
        select
            *,
            middle / total as midrank,
            least(
                greatest(floor(total / {{ tuned.rows_in_fine_bucket }}), 2),
                {{ tuned.most_fine_buckets }}
            ) as parts
        from lined_up
    )

    union all

    select col, sample, 'missing' as view, 0 as bucket, null as atom, 1 as repeats, counts, size
    from {{ unweighed("slot_counts") }}
    where slot = 0 and size > 0
)

select
    col, sample, view, bucket,
    min(atom) as first_atom,
    max(atom) as last_atom,
    max(repeats // pooled) as repeats,
    {{ sum_counts("counts", classes, times="pooled") }} as counts,
    sum(size * pooled) as size
from (select *, if(view = 'missing', repeats, 1) as pooled from viewed where bucket is not null)
group by col, sample, view, bucket
