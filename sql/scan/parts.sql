{# What DuckDB and Spark both do to a row, and must do alike. #}

{# The hash behind a row's fold: 32 bits of the MD5 of its `keys`, which are text. `from_hex` reads
   hexadecimal. #}
{% macro hash_of(keys, from_hex) -%}
{% set identity -%}
concat_ws(chr(31){% for key in keys %}, coalesce({{ key }}, ''){% endfor %})
{%- endset %}
cast({{ from_hex.format("substr(md5(" ~ identity ~ "), 1, 8)") }} as bigint)
{%- endmacro %}

{# A double as a key. Engines print fractions differently, so these count in steps of 2⁻³⁰. #}
{% macro key_of(amount) -%}
{% set scaled = "if({0} % 1 = 0, {0}, {0} * 1073741824)".format(amount) -%}
cast(cast(floor(greatest(least({{ scaled }}, 4e18), -4e18)) as bigint) as string)
{%- endmacro %}

{# A share of the largest weight as a whole number, so that sums do not depend on their order. #}
{% macro mass_of(share, heaviest) -%}
cast(greatest(floor({{ share }} * {{ heaviest }} + 0.5e0), 1) as bigint)
{%- endmacro %}

{# A `continuous` target's distance from its median, as a share of its span; 0 where it is missing. #}
{% macro distance_of(target, continuous) -%}
{% set median, reach = continuous.median, continuous.reach -%}
(coalesce(case
    when {{ target }} < {{ "%.17e" % (median - reach) }} then {{ "%.17e" % continuous.least }}
    when {{ target }} > {{ "%.17e" % (median + reach) }} then {{ "%.17e" % continuous.greatest }}
    else {{ target }}
end - ({{ "%.17e" % median }}), 0) / {{ "%.17e" % continuous.span }})
{%- endmacro %}

{# What a row adds to a sum of such shares, or of their squares. In whole ticks, a sum is exact. #}
{% macro ticks_of(share, mass) -%}
cast(floor({{ share }} * {{ mass }} + 0.5e0) as bigint)
{%- endmacro %}
