-- Reads `groups`; makes `fits`, which scores each trial by the logistic regression of the target on
-- its groups, and marks the best. That model fits each group's shares exactly, so its log-likelihood
-- is -Σ size × entropy. `cv` is the leave-one-out log-loss, with one row at the prior mix added.

create table fits as
with totalled as (
    select
        unit,
        count(*) as groups,
        sum((grp > 0)::int) as observed_groups,
        -exact_sum(size * entropy_of(counts, size)) as log_likelihood,
{% if competing %}
        -exact_sum(list_sum(list_transform(counts, lambda n, class: if(
            n > 0, n * ln((greatest(n - 1, 0) + prior[class]) / greatest(size, 1)), 0
        )))) as left_out_loss,
        bool_and(grp <= 0 or holds_each(counts, prior, min_events)) as has_events
{% endif %}
    from (select *, list_sum(counts) as size from groups)
    {{ "join units using (unit)" if competing }}
    where size > 0
    group by unit
)

select
    unit, col, sample, trial, groups, log_likelihood,
{% if competing %}
    case search_score
        when 'bic' then groups * (classes - 1) * ln(greatest(total, 1)) - 2 * log_likelihood
        when 'aic' then groups * (classes - 1) * 2 - 2 * log_likelihood
        else left_out_loss / total
    end as score,
    -- A column that carries signal is cut at least once, so a trial that did not cut it comes last.
    row_number() over (
        partition by col, sample order by not has_events, observed_groups < 2, round(score, 9), trial
    ) = 1 as chosen
{% else %}
    true as chosen
{% endif %}
from units
left join totalled using (unit)
