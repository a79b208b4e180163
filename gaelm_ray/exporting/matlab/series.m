
function << returned >> = forecast_series(fitted, given)
series = read_history(fitted, given);
%# if kinds
prediction = forecast_window(fitted, series);
%# if 'low' in outputs
units = 1;
%# endif
%# else
[prediction, << 'units' if 'low' in outputs else '~' >>] = forecast_blend(fitted, series);
%# endif
floors = fitted.floors;  % a series that has never been negative is not forecast below zero
floors(min(series.values, [], 1) < floors) = -Inf;
prediction = bsxfun(@max, prediction, floors);
%# if 'low' in outputs
margins = bsxfun(@times, fitted.widths, units);
low = bsxfun(@max, prediction - margins, floors);
high = prediction + margins;
%# endif
end

function series = read_history(fitted, given)
% The origin is the count of rows up to the last value. The arrays go on for a horizon after it.
targets = numel(fitted.floors);
first = find(~any(isnan(given(:, end - targets + 1 : end)), 2), 1);
if isempty(first)
    error('gaelm:input', 'No row of the history has a value for every target: give some.');
end
given = given(first:end, :);
%# if timed
[<< 'moments' if calendar else '~' >>, given] = fill_gaps(fitted.calendar, given(:, 1), given(:, 2:end));
%# endif
origin = find(~all(isnan(given(:, end - targets + 1 : end)), 2), 1, 'last');
if origin < fitted.least_history
    error('gaelm:input', 'The history has %d values, and the model needs %d: give more.', origin, fitted.least_history);
end
given = [given; NaN(fitted.horizon, size(given, 2))];
given = given(1 : origin + fitted.horizon, :);
if any(any(isnan(given(origin + 1 : end, fitted.known))))
    error('gaelm:input', 'The model needs the known inputs of the next %d rows: add those rows, with NaN targets.', ...
        fitted.horizon);
end
features = encode_columns(fitted.series_encoder, fill_forward(given(:, 1 : end - targets)));
series.origin = origin;
series.values = given(:, end - targets + 1 : end);
series.past = features(:, ~fitted.is_known);
series.known = features(:, fitted.is_known == 1);
%# if calendar
ticks = moments(end) + fitted.calendar.step * (1:fitted.calendar.ticks_ahead)';
moments = [moments; ticks(is_open(fitted.calendar, ticks))];
series.calendar = calendar_inputs(fitted.calendar, moments(1:size(given, 1)));
%# endif
end

function values = fill_forward(values)
% Each NaN takes the last value above it, if there is one.
seen = ~isnan(values(:));
seen(1:size(values, 1):end) = true;
kept = values(seen);
values(:) = kept(cumsum(seen));
end
%# if timed

function [ticks, gridded] = fill_gaps(calendar, moments, given)
% A time with no row gets a blank one, unless it is closed or on a holiday.
steps = diff(moments, 1, 1) / calendar.step;
if any(isnan(moments)) || any(steps <= 0)
    error('gaelm:input', 'The history needs one row for each time, oldest first, and from one station.');
end
even = numel(moments) <= 3 || mean(abs(steps - 1) < calendar.off_grid) >= calendar.least_even;
if ~even || sum(steps) >= calendar.most_steps * numel(moments)
    error('gaelm:input', 'The model was fitted on rows %s apart: give such rows.', calendar.spelled_step);
end
strides = [max(round(steps), 1); 1];
places = cumsum(strides) - strides + 1;
kept = false(places(end), 1);
kept(places) = true;
before = cumsum(kept);
pace = [diff(moments, 1, 1); 0] ./ strides;
ticks = moments(before) + pace(before) .* ((1:places(end))' - places(before));
holiday = ~isempty(calendar.weekdays) & ~ismember(floor(ticks + 1e-7), floor(moments + 1e-7));
kept = kept | (is_open(calendar, ticks) & ~holiday);
gridded = NaN(places(end), size(given, 2));
gridded(places, :) = given;
gridded = gridded(kept, :);
ticks = ticks(kept);
end

function opened = is_open(calendar, moments)
% With no weekdays or no minutes listed, all are open. Day 0 is a Thursday.
on_day = isempty(calendar.weekdays) | ismember(mod(floor(moments + 1e-7), 7), calendar.weekdays);
on_minute = isempty(calendar.minutes) | ismember(mod(floor(moments * 1440 + 1e-3), 1440), calendar.minutes);
opened = on_day & on_minute;
end
%# endif
%# if calendar

function inputs = calendar_inputs(calendar, moments)
% The day of the week, then waves with the length of a day or of a year.
inputs = double(bsxfun(@eq, mod(floor(moments), 7), calendar.week));
for period = calendar.periods
    angles = 2 * pi * mod(moments / period, 1) * (1:calendar.harmonics);
    inputs = [inputs, sin(angles), cos(angles)];
end
end
%# endif
%# if kinds

function prediction = forecast_window(fitted, series)
% One row of inputs: the targets' lags, the other inputs' lags, and the known inputs' coming steps.
values = fill_forward(series.values);
others = [series.past, series.known];
own_lags = values(series.origin + 1 - (1:fitted.lags), :)';
other_lags = others(series.origin + 1 - (1:fitted.other_lags), :)';
coming = series.known(series.origin + 1 : end, :)';
features = encode_columns(fitted.encoder, [own_lags(:); other_lags(:); coming(:)]');
prediction = reshape(restore_targets(fitted, network_outputs(fitted, features)), [], fitted.horizon)';
end
%# endif
