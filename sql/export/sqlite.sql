{# What SQLite has no function for. #}

{# ISO text as microseconds since 1970, or null. `strftime` alone would round to milliseconds, and
   would take "now", a bare number or 30 February for a date. #}
{% macro microseconds(text) -%}
case when date(substr({{ text }}, 1, 10), '+0 days') = substr({{ text }}, 1, 10) then case
    when substr({{ text }}, 20, 1) is not '.' then strftime('%s', {{ text }}) * 1000000
    else strftime('%s', substr({{ text }}, 1, 19) || ltrim(substr({{ text }}, 20), '.0123456789')) * 1000000
        + round(cast(substr({{ text }}, 20, 7) as real) * 1000000)
end end
{%- endmacro %}

{# Lower case, with each of `capitals` beyond ASCII replaced by its place in `smalls`. #}
{% macro lowered(text, capitals, smalls) -%}
{% if capitals == "''" %}
lower({{ text }})
{%- else %}
case when {{ text }} not glob '*[^ -~]*' then lower({{ text }}) else (
    with recursive steps(done, so_far) as (
        select 0, lower({{ text }})
        union all
        select done + 1, replace(so_far, substr({{ capitals }}, done + 1, 1), substr({{ smalls }}, done + 1, 1))
        from steps
        where done < length({{ capitals }})
    )
    select so_far from steps order by done desc limit 1
) end
{%- endif %}
{%- endmacro %}
