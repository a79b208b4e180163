from dataclasses import replace

import numpy as np
import pytest
from samples import make_dataset

from gaelm_ray.data.splits import splitter_for
from gaelm_ray.errors import InputError
from gaelm_ray.settings.protocol import Protocol


def mask(dataset, repeat=1, fold=1, **protocol):
    return splitter_for(dataset, Protocol(**protocol)).sides(dataset, repeat, fold).test


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_class_shares_and_a_row_of_each_class_to_train_on(seed):
    counts = np.array([1, 2, *np.random.default_rng(seed).integers(5, 80, size=3)])
    labels = np.repeat(np.arange(5), counts)
    dataset = replace(make_dataset(len(labels), classes=5), targets=labels[:, None].astype(float))
    tested = np.bincount(labels[mask(dataset, seed=seed)], minlength=5)
    assert tested.sum() == np.ceil(0.3 * len(labels) - 1e-9)
    assert (np.abs(tested - 0.3 * counts) <= 1.5).all() and (tested < counts).all()


def test_repeats_and_seeds_differ_and_each_is_reproducible():
    dataset = make_dataset()
    masks = [mask(dataset, repeat, seed=seed).tobytes() for repeat, seed in [(1, 0), (2, 0), (1, 1), (1, 0)]]
    assert len(set(masks)) == 3 and masks[0] == masks[3]


def test_a_whole_test_size_counts_rows():
    assert mask(make_dataset(), test_size=7).sum() == 7


def test_a_series_is_tested_on_its_last_rows_by_default():
    assert mask(make_dataset(10, ordered=True)).nonzero()[0].tolist() == [7, 8, 9]


def test_kfold_tests_every_row_once_with_even_classes():
    dataset = make_dataset(60, classes=3)
    masks = np.array([mask(dataset, 1, fold, split="kfold") for fold in range(1, 6)])
    assert (masks.sum(axis=0) == 1).all()
    assert all(np.bincount(dataset.targets[m, 0].astype(int)).tolist() == [4, 4, 4] for m in masks)


@pytest.mark.parametrize("split", ["random", "ordered", "kfold"])
def test_a_group_stays_on_one_side(split):
    dataset = make_dataset(classes=2, groups=np.random.default_rng(0).integers(12, size=60))
    train, test = splitter_for(dataset, Protocol(split=split)).sides(dataset, 1, 1)
    assert 5 < test.sum() < 30 and train.sum() > 20 and not set(dataset.groups[test]) & set(dataset.groups[train])


@pytest.mark.parametrize(
    ("extras", "protocol", "cause"),
    [
        ({}, {"test_size": 59}, "test_size = 59 leaves"),
        ({}, {"split": "kfold", "folds": 61}, "60 rows"),
        ({"groups": np.zeros(60, int)}, {}, "one value"),
        ({"test_rows": 5}, {"split": "kfold"}, "test_data"),
    ],
)
def test_an_impossible_split_names_its_cause(extras, protocol, cause):
    with pytest.raises(InputError, match=cause):
        mask(make_dataset(**extras), **protocol)
