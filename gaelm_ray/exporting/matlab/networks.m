
function outputs = network_outputs(fitted, features)
% The sum of the networks' outputs, each of which is nodes * beta + intercept.
%# if trend
[features, outputs] = follow_trend(fitted.trend, features);
%# else
outputs = 0;
%# endif
for k = 1:numel(fitted.networks)
    network = fitted.networks{k};
    sums = bsxfun(@plus, node_values(network, features) * network.beta, network.intercept);
%# if exponential
    if isfield(network, 'ceiling')  % it was fitted to a logarithm
        sums = exp(bsxfun(@min, sums, network.ceiling));
        sums = bsxfun(@plus, bsxfun(@times, sums, network.gain), network.offset);
    end
%# endif
    outputs = outputs + sums;
end
end

function nodes = node_values(network, features)
% Rows by nodes.
switch network.activation
%# for kind in kinds
    case '<< kind >>'
%# if kind == 'box'
        nodes = inside_boxes(network, features);
%# elif kind == 'kernel'
        x = scale_features(network, features);
        squares = bsxfun(@plus, sum(x .^ 2, 2), sum(network.centres .^ 2, 2)') - 2 * x * network.centres';
        nodes = exp(-max(squares, 0));
%# else
        z = bsxfun(@plus, scale_features(network, features) * double(network.W)', network.b);
        nodes = << formulas[kind] >>;
%# endif
%# endfor
end
end

function x = scale_features(network, features)
x = rescale_columns(features, network.center, network.factor, network.limit);
%# if knots
if isfield(network, 'ranks')
    x = along_knots(x, network.ranks);
end
%# endif
end
%# if 'box' in kinds

function nodes = inside_boxes(network, features)
% A node is 1 where all of its conditions hold. Each is that a feature is above a threshold, or is not.
holds = bsxfun(@gt, features(:, network.features), network.thresholds);
holds(:, network.at_most) = ~holds(:, network.at_most);
inside = holds(:, network.conditions(:, 1));
for c = 2:size(network.conditions, 2)
    inside = inside & holds(:, network.conditions(:, c));
end
nodes = double(inside);
end
%# endif
%# if trend

function [held, carried] = follow_trend(trend, features)
% The networks get the features held within their training range. Past it, straight
% lines carry the outputs on, and fade out so far away that the value is likely a typo.
held = hold_between(features, trend.low, trend.high);
past = hold_between(features - held, -trend.faded, trend.faded);
fading = bsxfun(@minus, trend.faded, abs(past)) * trend.fading;
past = hold_between(past, -fading, fading);
carried = min(past, 0) * trend.falling + max(past, 0) * trend.rising;
end
%# endif
%# if 'probabilities' not in outputs

function values = restore_targets(fitted, outputs)
values = bsxfun(@plus, bsxfun(@times, outputs, fitted.target_unit), fitted.target_center);
end
%# endif
