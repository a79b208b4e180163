function << returned >> = << name >>(data)
%# if horizon
%<< name | upper >> The next << horizon >> values of a series, by a model of gaelm_ray (<< method >>).
%# else
%<< name | upper >> Predictions by a model of gaelm_ray (<< method >>).
%# endif
%   << returned | upper >> = << name >>(DATA)
%
%   DATA is a matrix or a cell array with the columns below, in this order.
%   A table, or a cell array under a row of names, may have them in any order.
%# for line in columns
%     << line >>
%# endfor
%   NaN or an empty cell is a missing value.
%# if dates
%   A date is a datetime, a datenum, or text such as '2024-05-31 08:00'.
%# endif
%# if horizon
%   The rows are one station's history, oldest first, with at least << least_history >> values.
%# if known
%   They end in the << horizon >> rows to forecast, which have NaN for the targets and
%   the coming values of: << known | join(', ') >>.
%# endif
%# endif
%
%   PREDICTION has a row for each << 'step ahead' if horizon else 'row of DATA' >>, and a column for each target:
%# for line in targets
%     << line >>
%# endfor
%# if 'probabilities' in outputs
%   PROBABILITIES has a column for each class, target after target.
%# endif
%# if 'low' in outputs
%   LOW and HIGH are the ends of a << '%g' | format(100 * interval) >> % prediction interval.
%# endif
%# if 'outside' in outputs
%   OUTSIDE is true for each cell that lies outside its column's training
%   range, or holds a category that training did not have.
%# endif
%
%   ABOUT = << name >>() lists the columns, their categories, the targets and their
%   classes. It spells them in full, where this text keeps to ASCII.
%
%   It needs << name >>.mat in its own folder, and no toolbox.
%   Written by gaelm_ray << release >>. bsxfun is for releases before R2016b.

persistent fitted
identity = '<< identity >>';
if isempty(fitted) || ~strcmp(fitted.identity, identity)
    fitted = read_fitted([mfilename('fullpath') '.mat'], identity);
end
if nargin == 0
    prediction = fitted.about;
    return
end
inputs = read_columns(data, fitted.about.columns, fitted.readers, fitted.gaps);
%# if horizon
<< returned >> = forecast_series(fitted, inputs);
%# else
% Rows go in blocks, so that the nodes' values take little memory.
count = size(inputs, 1);
results = cell(max(1, ceil(count / fitted.block)), max(1, nargout));
for k = 1:size(results, 1)
    block = inputs((k - 1) * fitted.block + 1 : min(k * fitted.block, count), :);
    [results{k, :}] = predict_block(fitted, block);
end
prediction = vertcat(results{:, 1});
%# for output in outputs[1:]
if nargout > << loop.index >>, << output >> = vertcat(results{:, << loop.index + 1 >>}); end
%# endfor
%# endif
end
%# if horizon
%# include 'series.m'
%# else
%# include 'tables.m'
%# endif
%# if kinds
%# include 'networks.m'
%# else
%# include 'blend.m'
%# include 'filters.m'
%# endif
%# include 'arithmetic.m'
%# include 'reading.m'
