
function inputs = read_columns(data, names, readers, gaps)
% DATA as a matrix in the model's order. A date becomes days since 1970, a missing
% cell NaN, and a category its place among the column's, or 0 if it is unseen.
given = find_columns(data, names);
inputs = zeros(size(given{1}, 1), numel(names));
for c = 1:numel(names)
    if isa(given{c}, 'datetime') && ~strcmp(readers{c}.kind, 'date')
        error('gaelm:input', 'Column ''%s'' holds dates, and did not in training: give what it held.', names{c});
    end
    [numbers, texts] = numbers_and_texts(given{c}, names{c});
    switch readers{c}.kind
        case 'number'
            inputs(:, c) = read_numbers(numbers, texts, gaps, names{c});
%# if dates
        case 'date'
            inputs(:, c) = read_dates(numbers, texts, gaps, names{c});
%# endif
%# if categories
        case 'category'
            inputs(:, c) = read_categories(numbers, texts, readers{c}, names{c});
%# endif
    end
end
end

function given = find_columns(data, names)
% A cell for each of the model's columns.
if isa(data, 'timetable')
    data = timetable2table(data);
elseif isa(data, 'string')
    data = cellstr(data);
end
if isa(data, 'table')
    given = table_columns(data, names);
    return
end
if ~(isnumeric(data) || islogical(data) || iscell(data)) || ~ismatrix(data)
    error('gaelm:input', 'DATA is a %s: give a matrix, a cell array or a table.', class(data));
end
if iscell(data) && ~isempty(data)
    [named, places] = find_names(names, data(1, :));
    if all(named)
        data = data(2:end, places);
    end
end
if isscalar(names) && isrow(data)  % a series, typed as a row
    data = data(:);
end
if size(data, 2) ~= numel(names)
    error('gaelm:input', 'DATA has %d columns, and the model takes %d: %s.', ...
        size(data, 2), numel(names), list_names(names));
end
given = arrayfun(@(c) data(:, c), 1:numel(names), 'UniformOutput', false);
end

function given = table_columns(data, names)
% readtable changes a heading that is no valid name, and keeps the original in its description.
variables = data.Properties.VariableNames;
originals = regexprep(data.Properties.VariableDescriptions, '^[^'']*: *''(.*)''$', '$1');
[named, places] = find_names(names, variables);
[described, described_places] = find_names(names, originals);
places(~named) = described_places(~named);
unnamed = ~cellfun('isempty', regexp(variables, '^Var\d+$'));
nameless = ~cellfun('isempty', regexp(names, '^column \d+$'));
if ~all(named | described)
    if numel(variables) ~= numel(names) || ~(all(unnamed) || all(nameless))
        error('gaelm:input', 'The table lacks %s: name its columns so, or give table2cell of just the inputs.', ...
            list_names(names(~named & ~described)));
    end
    places = 1:numel(names);
end
given = cellfun(@(variable) data.(variable), variables(places), 'UniformOutput', false);
end

function [found, places] = find_names(names, headings)
headings(~cellfun('isclass', headings, 'char')) = {''};
[found, places] = ismember(tidy_texts(names), tidy_texts(headings));
end

function texts = tidy_texts(texts)
texts = strtrim(regexprep(texts, '\s+', ' '));
end

function listed = list_names(names)
listed = sprintf('''%s'', ', names{1:min(end, 10)});
listed = [listed(1:end - 2), repmat(' and more', 1, numel(names) > 10)];
end

function [numbers, texts] = numbers_and_texts(given, name)
% Each cell is in one of the two, and is NaN or '' in the other. With no text, TEXTS is empty.
texts = {};
if isa(given, 'datetime')
    given = posixtime(given) / 86400 + datenum(1970, 1, 1);
elseif isa(given, 'categorical')
    given = strrep(cellstr(given), '<undefined>', '');
elseif isa(given, 'string') || ischar(given)
    given = cellstr(given);
elseif isa(given, 'missing')
    given = NaN;
end
if size(given, 2) ~= 1 || ~(iscell(given) || isreal(given))
    error('gaelm:input', 'Column ''%s'' must hold one real number, date or text in each row.', name);
end
if ~iscell(given)
    numbers = full(double(given));
    return
end
numbers = NaN(size(given));
texts = repmat({''}, size(given));
is_text = cellfun('isclass', given, 'char') & cellfun('size', given, 1) == 1;
is_number = cellfun('isclass', given, 'double') & cellfun('prodofsize', given) == 1 & cellfun('isreal', given);
texts(is_text) = tidy_texts(given(is_text));
numbers(is_number) = [given{is_number}];
for row = find(~is_text & ~is_number & ~cellfun('isempty', given))'
    [number, written] = numbers_and_texts(given{row}, name);
    if ~isscalar(number)
        error('gaelm:input', 'Row %d of column ''%s'' holds several values: give one.', row, name);
    end
    numbers(row) = number;
    texts(row) = {['', written{:}]};
end
end

function written = rows_with_text(texts, gaps)
written = find(~cellfun('isempty', texts));
written = reshape(written(~ismember(texts(written), gaps)), 1, []);
end

function numbers = read_numbers(numbers, texts, gaps, name)
for row = rows_with_text(texts, gaps)
    numbers(row) = str2double(texts{row});
    if isnan(numbers(row)) || ~isreal(numbers) || any(texts{row} == ',')
        error('gaelm:input', 'Row %d of column ''%s'' is ''%s'': give a number.', row, name, texts{row});
    end
end
if any(isinf(numbers))
    error('gaelm:input', 'Row %d of column ''%s'' is infinite: give a number, or NaN.', find(isinf(numbers), 1), name);
end
end
%# if dates

function days_since_1970 = read_dates(numbers, texts, gaps, name)
written = rows_with_text(texts, gaps);
if ~isempty(written)
    form = '^\d{4}[-/]\d\d?([-/]\d\d?([T ][0-2]?\d:[0-5]\d(:[0-5]\d(\.\d+)?)?)?)?$';
    valid = ~cellfun('isempty', regexp(texts(written), form));
    spaced = regexprep(texts(written), '[^\d.]', ' ');
    parts = repmat([1970, 1, 1, 0, 0, 0], numel(written), 1);
    for k = find(valid(:)')
        found = sscanf(spaced{k}, '%f');
        parts(k, 1:numel(found)) = found;
    end
    numbers(written) = datenum(parts);
    again = datevec(floor(numbers(written)));
    wrong = written(~valid(:) | any(again(:, 1:3) ~= parts(:, 1:3), 2));
    if ~isempty(wrong)
        error('gaelm:input', 'Row %d of column ''%s'' is ''%s'': give a date such as ''2024-05-31 08:00''.', ...
            wrong(1), name, texts{wrong(1)});
    end
end
wrong = find(numbers < datenum(1000, 1, 1) | numbers > datenum(3000, 1, 1), 1);
if ~isempty(wrong)
    error('gaelm:input', 'Row %d of column ''%s'' is %g: give a datenum. For a date of Excel, add 693960.', ...
        wrong, name, numbers(wrong));
end
days_since_1970 = round((numbers - datenum(1970, 1, 1)) * 86400000) / 86400000;
end
%# endif
%# if categories

function codes = read_categories(numbers, texts, reader, name)
% A number stands for the category that is spelled as that number.
if any(~isnan(numbers)) && all(isnan(reader.numbers))
    error('gaelm:input', 'Column ''%s'' holds categories, such as ''%s'': give text, in a cell array or a table.', ...
        name, reader.example);
end
[~, codes] = ismember(numbers, reader.numbers);
codes(isnan(numbers)) = NaN;
written = find(~cellfun('isempty', texts));
[known, places] = ismember(texts(written), tidy_texts(reader.spellings));
codes(written) = 0;
codes(written(known)) = reader.codes(places(known));
end
%# endif

function fitted = read_fitted(file, identity)
if ~exist(file, 'file')
    error('gaelm:file', 'Cannot find %s: keep it beside the .m file, under the same name.', file);
end
fitted = load(file);
if ~isfield(fitted, 'identity') || ~strcmp(fitted.identity, identity)
    error('gaelm:file', '%s is not from the same export as the .m file: export the model again.', file);
end
fitted = decode_texts(fitted);
end

function value = decode_texts(value)
% The file holds the table's own words as UTF-8 bytes, which every release reads alike.
if isa(value, 'uint8') && isempty(value)
    value = '';
elseif isa(value, 'uint8')
    value = native2unicode(value, 'UTF-8');
elseif iscell(value)
    value = cellfun(@decode_texts, value, 'UniformOutput', false);
elseif isstruct(value)
    value = structfun(@decode_texts, value, 'UniformOutput', false);
end
end
