{# Gives a value one spelling, in any dialect. `stop` ends the query with a message. #}

{# A float or a decimal, given as `text`, in a column of levels: 10000000, and not 1.0E7. Databases
   differ on when to print an exponent, so where that could hide a level, there is a `stop`. #}
{% macro fraction_as_text(text, dialect, stop) -%}
{% set number = "cast(" ~ text ~ " as " ~ dialect.double ~ ")" %}
case
    when lower({{ text }}) = 'nan' then null
    when abs({{ number }}) >= 9007199254740992 then {{ stop or text }}
    when {{ number }} = cast({{ number }} as bigint) then cast(cast({{ number }} as bigint) as {{ dialect.string }})
    when abs({{ number }}) not between 0.001 and 1e7 then {{ stop or text }}
    else cast({{ number }} as {{ dialect.string }})
end
{%- endmacro %}

{# Text among numbers or dates is a marker, or is `parsed`, or else stops the query. Markers come
   first, since a database may parse one, such as NaN. #}
{% macro text_as_amount(text, markers, parsed, has_decimal_comma, stop) -%}
case
{% if has_decimal_comma %}
    when {{ text }} like '%_.___' then {{ stop }}
{% endif %}
    when {{ text }} not in ({{ markers | join(", ") }})
        then coalesce({{ parsed }}, {{ stop }})
end
{%- endmacro %}
