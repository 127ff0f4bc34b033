-- Reads `identities`, each row's keys as text or as `amounts`; returns the hash behind its fold.
{% from "scan/parts.sql" import hash_of, key_of %}
{% set keys = [] %}
{% for is_amount in amounts %}
{% set _ = keys.append(key_of("k" ~ loop.index0) if is_amount else "k" ~ loop.index0) %}
{% endfor %}

select {{ hash_of(keys, "'0x' || {}") }} as hash
from identities
