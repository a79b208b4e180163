
function [prediction, units] = forecast_blend(fitted, series)
% A weighted mean of each target's members. Each also forecasts from some earlier
% origins, and its weight falls with the errors that it made there.
usable = series.origin - fitted.distances' >= fitted.least_history;
origins = series.origin - [0; fitted.distances(usable)'];
coming = bsxfun(@plus, origins, 1:fitted.horizon);  % the rows that are forecast, as origins by steps
relevance = [zeros(1, fitted.horizon); fitted.relevance(usable, :)];
filled = fill_forward(series.values(1:series.origin, :));
prediction = zeros(fitted.horizon, numel(fitted.blends));
units = zeros(1, numel(fitted.blends));
for t = 1:numel(fitted.blends)
    members = fitted.blends{t}.members;
    seen = ~isnan(series.values(1:series.origin, t));
    series.others = [filled(:, [1 : t - 1, t + 1 : end]), series.past(1:series.origin, :)];
    parts = cellfun(@(member) take_off_seasons(fitted, member, series, filled(:, t), seen, coming), ...
        members, 'UniformOutput', false);
    parts = [parts{:}];
    states = follow_levels(fitted.blends{t}, [parts.values], seen);
    actual = take_rows(series.values(:, t), coming);
    latest = zeros(numel(members), fitted.horizon);
    [own_units, scores] = deal(zeros(numel(members), 1));
    for m = 1:numel(members)
        own_states = structfun(@(state) state(:, m), states, 'UniformOutput', false);
        [forecasts, own_units(m)] = forecast_member(fitted, members{m}, series, parts(m), own_states, coming);
        misses = abs(forecasts - actual) .* relevance;
        recent = sum(misses(~isnan(misses))) + 1e-12 * members{m}.size;
        scores(m) = members{m}.prior - fitted.pressure * log(recent);
        latest(m, :) = forecasts(1, :);
    end
    weights = softmax_of_rows(scores');
    prediction(:, t) = weights * latest;
    units(t) = weights * own_units;
end
end

function part = take_off_seasons(fitted, member, series, values, seen, coming)
% The transformed values, less the effects of the known inputs and the calendar, and less each season.
values = transform_values(fitted, member, values);
part.effects = 0;
if isfield(member, 'effects')
    drivers = series.known;
    if member.calendar
        drivers = [drivers, series.calendar];
    end
    x = rescale_columns(drivers, member.effects.centre, member.effects.factor, 2 * fitted.node_reach);
    effect = [x, tanh(node_sums(x, member.effects.layer))] * member.effects.beta';
    values = values - effect(1:numel(values));
    part.effects = take_rows(effect, coming);
end
part.seasonal = zeros(size(coming));
for k = 1:numel(member.seasons)
    values(~seen) = NaN;
    pattern = follow_season(fill_forward(values), seen, member.seasons(k), member.season_rates(k), member.blurs(k));
    each_row = (1:numel(values))';
    values = values - member.season_share * seasonal_parts(pattern, each_row, each_row - 1);
    part.seasonal = part.seasonal + member.season_share * seasonal_parts(pattern, coming, coming(:, 1) - 1);
end
part.values = values;
end

function [forecasts, unit] = forecast_member(fitted, member, series, part, states, coming)
% Smoothing, corrected by an ELM with direct links. UNIT is the recent errors' size at the first origin.
origins = coming(:, 1) - 1;
steps = 0 : fitted.horizon - 1;
last_season = bsxfun(@plus, origins, 1 + mod(steps, member.fed_back) - member.fed_back);
seasonal = part.seasonal + take_rows(states.left, last_season);
trends = states.slope(origins) * cumsum(member.damping .^ steps);
forecasts = bsxfun(@plus, seasonal + trends + part.effects, states.level(origins));
sizes = max(states.error_size(origins), fitted.least_size);
if member.lags
    inputs = member_inputs(member, series, states, seasonal, sizes, origins);
    x = rescale_columns(inputs, member.centre, member.factor, 2 * fitted.node_reach);
    nodes = tanh(node_sums(hold_between(x, -fitted.node_reach, fitted.node_reach), member.layer));
    corrections = [bsxfun(@times, x, member.links), member.gain * nodes] * member.beta';
    forecasts = forecasts + bsxfun(@times, sizes, corrections);
end
ends = restore_values(fitted, member, mean(forecasts(1, :)) + [-1, 1] * sizes(1));
unit = max(diff(ends) / 2, fitted.least_size * member.size);
forecasts = restore_values(fitted, member, forecasts);
end

function inputs = member_inputs(member, series, states, seasonal, sizes, origins)
% A row for each origin: the target's past, the coming seasonal parts, the calendar, and the other columns' past.
past = [block_means(states.adjusted, origins, member.nearest, member.furthest), states.mean(origins)];
inputs = [bsxfun(@rdivide, bsxfun(@minus, past, states.level(origins)), sizes), seasonal(:, member.season_steps)];
if member.calendar
    inputs = [inputs, series.calendar(origins, :)];
end
if member.others
    usual = zeros(numel(origins), size(series.others, 2));
    for c = 1:size(usual, 2)
        usual(:, c) = block_means(series.others(:, c), origins, 1, member.other_reach);
    end
    for lag = member.other_lags
        inputs = [inputs, series.others(max(origins - lag + 1, 1), :) - usual];
    end
end
end

function means = block_means(values, origins, nearest, furthest)
% Origins by blocks of lags. A block that starts before the series is cut to it.
sums = cumsum([0; values - values(1)]);
ends = max(bsxfun(@minus, origins + 1, nearest), 1);
starts = max(bsxfun(@minus, origins, furthest), 0);
means = (take_rows(sums, ends + 1) - take_rows(sums, starts + 1)) ./ (ends - starts) + values(1);
end

function transformed = transform_values(fitted, member, values)
% A power or a logarithm, which turns into a line near zero.
logs = log1p(abs(values) / (fitted.bend * member.size));
if member.power == 1
    transformed = values / member.size;
elseif member.power == 0
    transformed = sign(values) .* logs;
else
    transformed = sign(values) .* expm1(member.power * logs) / member.power;
end
end

function values = restore_values(fitted, member, transformed)
if member.power == 1
    values = transformed * member.size;
    return
end
logs = abs(transformed);
if member.power ~= 0
    logs = log1p(member.power * logs) / member.power;
end
values = sign(transformed) * fitted.bend * member.size .* expm1(min(logs, 30));
end

function taken = take_rows(values, places)
% In the shape of PLACES, even where that is a vector.
taken = reshape(values(places), size(places));
end
