-- Reads `amounts`, each row's `target` and `mass`; returns what it adds to the two sums.
{% from "scan/parts.sql" import distance_of, ticks_of %}

select {{ ticks_of("distance", "mass") }}, {{ ticks_of("distance * distance", "mass") }}
from (select {{ distance_of("target", continuous) }} as distance, mass from amounts)
