{# What DuckDB and Spark both do to a row, and must do alike. #}

{# A row's fold, from 0: an MD5 hash of its `keys`, which are text. `from_hex` reads hexadecimal. #}
{% macro fold_of(keys, folds, from_hex) -%}
{% set identity -%}
concat_ws(chr(31){% for key in keys %}, coalesce({{ key }}, ''){% endfor %})
{%- endset %}
cast(cast({{ from_hex.format("substr(md5(" ~ identity ~ "), 1, 8)") }} as bigint) % {{ folds }} as int)
{%- endmacro %}

{# A share of the largest weight as a whole number, so that sums do not depend on their order. #}
{% macro mass_of(share, heaviest) -%}
cast(greatest(floor({{ share }} * {{ heaviest }} + 0.5e0), 1) as bigint)
{%- endmacro %}
