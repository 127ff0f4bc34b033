-- Reads `weights`, each row's weight as a share of the largest; returns its mass, and its square's.
{% from "scan/parts.sql" import mass_of %}

select
    {{ mass_of("share", "$heaviest") }} as mass,
    {{ mass_of("share * share", "$heaviest") }} as square
from weights
