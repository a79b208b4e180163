
function << returned >> = predict_block(fitted, inputs)
features = encode_columns(fitted.encoder, inputs);
outputs = network_outputs(fitted, features);
%# if 'probabilities' in outputs
[prediction, probabilities] = choose_classes(fitted.targets, outputs);
%# else
prediction = restore_targets(fitted, outputs);
%# endif
%# if 'outside' in outputs or 'low' in outputs
if nargout < 2
    return
end
%# endif
%# if 'outside' in outputs
excess = range_excess(fitted.ranges, fitted.encoder, inputs);
outside = excess > 0;
%# endif
%# if tried
% In a column that was tried at only a few values, the distance from the nearest counts too.
few = fitted.tried.columns;
excess(:, few) = excess(:, few) + along_knots(inputs(:, few), fitted.tried) .* ~isnan(inputs(:, few));
%# endif
%# if spread
[down, up] = interval_margins(fitted.spread, fitted.probe, prediction, features, excess);
low = prediction - down;
high = prediction + up;
%# elif 'low' in outputs
low = bsxfun(@minus, prediction, fitted.margins);
high = bsxfun(@plus, prediction, fitted.margins);
%# endif
end
%# if 'probabilities' in outputs

function [labels, probabilities] = choose_classes(targets, outputs)
% Of each target's outputs, the largest wins. Their softmax gives the probabilities.
labels = cell(size(targets));
probabilities = cell(size(targets));
for t = 1:numel(targets)
    target = targets{t};
    scores = outputs(:, target.outputs);
    [~, winner] = max(scores, [], 2);
    labels{t} = reshape(target.labels(target.classes(winner)), [], 1);
    probabilities{t} = zeros(size(scores, 1), numel(target.labels));
    probabilities{t}(:, target.classes) = softmax_of_rows(scores * target.sharpness);
end
labels = horzcat(labels{:});
probabilities = horzcat(probabilities{:});
end
%# endif
%# if 'outside' in outputs

function excess = range_excess(ranges, encoder, inputs)
% How many ranges each cell lies past its column's. An unseen category counts as 1.
span = ranges.high - ranges.low;
past = max(bsxfun(@minus, ranges.low, inputs), bsxfun(@minus, inputs, ranges.high));
excess = min(bsxfun(@rdivide, past, span), ranges.furthest);
excess(:, span == 0) = 1;
excess(~bsxfun(@gt, past, ranges.tolerance)) = 0;
for c = ranges.categorical
    seen = encoder.level(encoder.source == c);
    excess(:, c) = ~isnan(inputs(:, c)) & ~ismember(inputs(:, c), seen);
end
end
%# endif
%# if spread

function [down, up] = interval_margins(spread, probe, prediction, features, excess)
% A row's scale follows its prediction, its inputs, and how unlike the training rows it is.
x = rescale_columns(features(:, probe.features), probe.center, probe.factor, probe.limit);
leverages = sum((sin(node_sums(x, probe.layer)) * probe.whitening') .^ 2, 2);
held = hold_between(x, -spread.straight, spread.straight);
scales = exp(along_knots(prediction, spread.by_prediction) + [held, abs(held)] * spread.slopes);
scales = bsxfun(@times, scales, sqrt(1 + leverages));
room = bsxfun(@minus, prediction, spread.floor);
room(room < 0) = Inf;
unknown = excess * spread.reach;
down = hypot(min(bsxfun(@times, scales, spread.below), room), unknown);
up = hypot(bsxfun(@times, scales, spread.above), unknown);
end
%# endif
