
function features = encode_columns(encoder, inputs)
% A feature is a column's number, or is 1 for one of its categories. A missing cell gives the training mean.
features = inputs(:, encoder.source);
gaps = isnan(features);
for f = find(encoder.level > 0)
    features(:, f) = features(:, f) == encoder.level(f);
end
[~, feature_of_gap] = find(gaps);
features(gaps) = encoder.fill(feature_of_gap);
end

function x = rescale_columns(values, center, factors, limit)
x = hold_between(bsxfun(@times, bsxfun(@minus, values, center), factors), -limit, limit);
end

function values = hold_between(values, low, high)
values = bsxfun(@min, bsxfun(@max, values, low), high);
end
%# if knots or spread

function y = along_knots(x, curve)
% Each column goes along straight lines between its knots, and is level beyond the outer ones.
[points, width] = size(curve.knots);
piece = repmat(1 + points * (0:width - 1), size(x, 1), 1);
for k = 2:points
    piece = piece + bsxfun(@ge, x, curve.knots(k, :));
end
past = hold_between(x, curve.knots(1, :), curve.knots(end, :)) - curve.knots(piece);
y = curve.levels(piece) + curve.slopes(piece) .* past;
end
%# endif
%# if spread or not kinds

function z = node_sums(x, layer)
% The layer has a row for each node: its weights, then its bias.
z = [x, ones(size(x, 1), 1)] * layer';
end
%# endif
%# if 'probabilities' in outputs or not kinds

function shares = softmax_of_rows(scores)
shares = exp(bsxfun(@minus, scores, max(scores, [], 2)));
shares = bsxfun(@rdivide, shares, sum(shares, 2));
end
%# endif
