-- Reads `identities`, each row's keys as one text; returns its fold, from an MD5 hash that any engine can repeat.

select ('0x' || substr(md5(identity), 1, 8))::bigint % $folds as fold
from identities
