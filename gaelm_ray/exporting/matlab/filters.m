
function pattern = follow_season(filled, seen, season, rate, blur)
% A season's profile at every time. The rows' distances from their centred means are a list of
% events: those of the first season, a pause, and then one a row. Each place in the season takes
% in the events around it, season after season, and forgets at RATE. Every state is kept.
half = floor(season / 2);
totals = cumsum(filled);
new_rows = (season + 1 : numel(filled))';
means = (totals(new_rows) - totals(new_rows - season)) / season;
if mod(season, 2) == 0
    means = means + (filled(new_rows - season) - filled(new_rows)) / (2 * season);
end
[before, between, after] = deal(zeros(season + blur, 1), zeros(season - half, 1), zeros(3 * season, 1));
distances = [before; filled(1:season) - totals(season) / season; between; filled(new_rows - half) - means; after];
trusts = [before; 0.25 * seen(1:season); between; seen(new_rows - half); after];

offsets = (0 : 2 * blur)';
turns = bsxfun(@plus, offsets, season * (0 : floor((numel(trusts) - 2 * blur) / season) - 1));
places = bsxfun(@plus, (1:season)', turns(:)');
shares = repmat((blur + 1 - abs(offsets' - blur)) / (blur + 1) ^ 2, season, size(turns, 2));
weights = trusts(places) .* shares;
sums = [weights .* distances(places); weights];
kept = repmat(1 - rate * shares .* (weights > 0), 2, 1);
for turn = 2:size(sums, 2)
    sums(:, turn) = sums(:, turn - 1) .* kept(:, turn) + sums(:, turn);
end
pattern = struct('parts', sums(1:season, :) ./ max(sums(season + 1 : end, :), 1e-9), 'blur', blur);
end

function parts = seasonal_parts(pattern, wanted, origins)
% The seasonal part of the rows WANTED, from the values up to ORIGINS.
season = size(pattern.parts, 1);
place = mod(wanted - 1, season);
latest = bsxfun(@minus, max(origins, season), place) + 2 * season + pattern.blur - floor(season / 2) - 1;
turn = floor(latest / season) * (2 * pattern.blur + 1) + min(mod(latest, season), 2 * pattern.blur);
parts = pattern.parts(turn * season + place + 1);
end

function states = follow_levels(rates, values, seen)
% Holt and Winters' method, with a column for each member. The states are those after each row.
[adjusted, levels, slopes, errors, sizes, lefts] = deal(zeros(size(values)));
level = values(1, :);
[slope, recent] = deal(zeros(size(level)));
left = zeros(1, sum(rates.fed_back));  % what is left of each member's season, one after another
starts = cumsum(rates.fed_back) - rates.fed_back + 1;
counts = cumsum(seen) - 1;
for row = 1:size(values, 1)
    place = starts + mod(row - 1, rates.fed_back);
    expected = level + rates.trend .* slope;
    value = expected;
    if row > 1 && seen(row)
        value = values(row, :) - left(place);
        previous = level;
        level = expected + max(rates.level, 1 / (counts(row) + 1)) .* (value - expected);
        slope = slope + max(rates.slope, 1 / (counts(row) + 3)) .* (level - previous - slope);
        left(place) = left(place) + rates.feedback .* (value - level);
        errors(row, :) = abs(value - expected);
        recent = recent + max(0.03, 1 / counts(row)) * (errors(row, :) - recent);
    end
    adjusted(row, :) = value;
    levels(row, :) = level;
    slopes(row, :) = rates.trend .* slope;
    sizes(row, :) = recent;
    lefts(row, :) = left(place);
end
states = struct('adjusted', adjusted, 'level', levels, 'slope', slopes, 'left', lefts);
states.mean = bsxfun(@rdivide, cumsum(bsxfun(@times, adjusted, double(seen)), 1), counts + 1);
states.error_size = 0.7 * sizes + 0.3 * bsxfun(@rdivide, cumsum(errors, 1), max(counts, 1));
end
