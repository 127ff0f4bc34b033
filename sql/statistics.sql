-- The functions that every other statement shares. `counts` is a list with one number for each
-- class. chi_square_tail(statistic, degrees of freedom) is SciPy's upper tail of that distribution,
-- and f_tail(ratio, degrees of freedom above, and below) of Fisher's.

create macro plus(a, b) as list_transform(a, lambda n, class: n + b[class]);
create macro minus(a, b) as list_transform(a, lambda n, class: n - b[class]);
create macro times(counts, factor) as list_transform(counts, lambda n: n * factor);
create macro present(counts) as list_filter(counts, lambda n: n > 0);
create macro logit(p) as ln(p / (1 - p));

-- Sums of doubles depend on their order. Sums of decimals do not, nor do sums of multiples of 2⁻²⁰.
create macro exact_sum(x) as sum(x::decimal(38, 18))::double;
create macro summable(counts) as list_transform(counts, lambda n: round(n * 1048576) / 1048576);

-- Shannon entropy in nats, and Gini impurity, of counts that sum to `size`.
create macro entropy_of(counts, size) as
    0 - list_sum(list_transform(counts, lambda n: if(n > 0, n / size * ln(n / size), 0)));
create macro gini_of(counts, size) as 1 - list_dot_product(counts, counts) / (size * size);

-- Class shares after `strength` rows at the `prior` mix are added.
create macro smoothed(counts, size, prior, strength) as
    list_transform(counts, lambda n, class: if(
        size > 0, (n + strength * prior[class]) / (size + strength), prior[class]
    ));

-- The same for a continuous target, whose mean in the table is `prior`.
create macro smoothed_mean(mean, size, prior, strength) as
    if(size > 0, mean + (prior - mean) * (strength / (size + strength)), prior);

-- The standard deviation, from the mean of some values and of their squares. The standard error of a
-- mean adds one row that varies as the table does, since a few rows may hardly vary.
create macro deviation_of(moments) as sqrt(greatest(moments[2] - moments[1] ^ 2, 0));
create macro mean_error(deviation, size, table_deviation) as
    table_deviation * sqrt(size * (deviation / table_deviation) ^ 2 + 1) / size;

-- The weight of evidence of a class with share p in a group and q in the table. An unsmoothed share
-- of 0 or 1 would give infinite odds, so the `cushioned` share, with one row added, stands in.
create macro weight_of_evidence(p, cushioned, q) as case
    when q in (0, 1) or abs(p - q) < 1e-15 then 0
    else logit(if(p in (0, 1), cushioned, p)) - logit(q)
end;

-- The squared Hellinger distance between two class mixes.
create macro hellinger(p, q) as 1 - list_dot_product(
    list_transform(p, lambda share: sqrt(share)), list_transform(q, lambda share: sqrt(share))
);

-- What one row of a contingency table adds to Pearson's statistic: Σ (observed - expected)² / expected.
create macro pearson_term(counts, size, totals, total) as
    list_sum(list_transform(counts, lambda n, class: if(
        totals[class] > 0,
        (n * total - size * totals[class]) ^ 2 / (size * totals[class] * total),
        0
    )));

-- One p-value for several tests, of which any may be null, by Simes' rule.
create macro simes(p_values) as coalesce(
    list_min(list_transform(list_sort(p_values), lambda p, i: p * list_count(p_values) / i)), 1
);

-- What a tree lowers (size × impurity), and the merit of a split that lowers it by `gain`. The gain
-- ratio (Quinlan) divides by the entropy of the split's own sizes.
create macro burden(criterion, counts, size) as
    size * if(criterion = 'gini', gini_of(counts, size), entropy_of(counts, size));
create macro split_gain(criterion, counts, a_counts, a_size, b_counts, b_size) as
    burden(criterion, counts, a_size + b_size)
    - burden(criterion, a_counts, a_size)
    - burden(criterion, b_counts, b_size);
create macro merit(criterion, gain, a_size, b_size) as
    if(criterion = 'gain_ratio', gain / entropy_of([a_size, b_size], a_size + b_size), gain);

-- The log-likelihood that a group's `lifts` (its class shares over the table's) gain on counts from
-- a table with the class `mix`. It is negative where the lifts point the wrong way. A `power` of 2
-- sums the square of each row's gain.
create macro gain_on(counts, lifts, mix, power) as list_sum(list_transform(counts, lambda n, class: if(
    n > 0,
    n * ln(greatest(lifts[class] / nullif(list_dot_product(lifts, mix), 0), {{ tuned.least_lift }})) ^ power,
    0
)));

-- A group's part of the information value: (P(group | class) - P(group | rest)) × weight of evidence,
-- averaged over the classes by their share.
create macro information_part(counts, size, totals, total) as
    list_sum(list_transform(counts, lambda n, c: if(
        size > 0 and totals[c] > 0 and totals[c] < total,
        totals[c] / total * (n / totals[c] - (size - n) / (total - totals[c]))
            * weight_of_evidence(n / size, (n + totals[c] / total) / (size + 1), totals[c] / total),
        0
    )));

-- An end of Wilson's interval for a share of `size` rows, `z` standard errors away.
create macro wilson(share, size, z) as
    (share * size + z * z / 2 + z * sqrt(share * (1 - share) * size + z * z / 4)) / (size + z * z);

-- The most rows at the `prior` mix that leave every class's share within its 95% interval; null if
-- the prior itself is. It is never under z², which is the number that Wilson's centre adds.
create macro most_rows_within(counts, size, prior) as list_min(list_transform(
    list_transform(counts, lambda n, c: wilson(n / size, size, sign(prior[c] - n / size) * 1.959964)),
    lambda bound, c: if(
        (prior[c] - bound) * (prior[c] - counts[c] / size) > 1e-18,
        (counts[c] - size * bound) / (bound - prior[c]),
        null
    )
));

-- What smoothing adds to a group by default: the `usual` rows, or as many whole rows as stay within.
create macro rows_to_add(counts, size, prior, usual) as
    if(usual <= 3 or size <= 0, usual, least(usual, floor(most_rows_within(counts, size, prior))));

-- The nats that a group must gain to stand although it is `small`. That is overwhelming evidence: far
-- beyond chance, and either a real part of the target's `entropy` in all rows, or much in each of its own.
create macro small_group_price(size, small, entropy, share_of_all) as if(
    size < small,
    greatest(
        {{ tuned.overwhelming_nats }} * share_of_all,
        least({{ tuned.overwhelming_share }} * entropy, {{ tuned.overwhelming_nats_each }} * size)
    ),
    0
);

-- The most that two groups pay for being narrow. A column that is left whole pays it too.
create macro uncut_charge() as 2;

-- Whether counts hold at least `fewest` of each class that the `prior` has.
create macro holds_each(counts, prior, fewest) as
    list_min(list_transform(counts, lambda n, c: if(prior[c] > 0, n, null))) >= fewest;

-- Whether a cell lies in a leaf, which holds a bit mask of the positions it allows on each axis.
create macro has_bit(mask, position) as (mask >> position) & 1 = 1;
create macro allowed(masks, positions) as
    list_bool_and(list_transform(masks, lambda mask, axis: has_bit(mask, positions[axis])));
