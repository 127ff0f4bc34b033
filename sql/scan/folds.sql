-- Reads `identities`, each row's keys as text; returns its fold.
{% from "scan/parts.sql" import fold_of %}

select {{ fold_of(keys, folds, "'0x' || {}") }} as fold
from identities
